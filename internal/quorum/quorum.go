// Package quorum holds the vocabulary that the cluster and the judge share.
package quorum

import (
	"strconv"
	"strings"
)

// Node is a broker's short name, such as mq1.
type Node string

// Majority is how many of n members must agree before Raft commits anything.
func Majority(n int) int { return n/2 + 1 }

// Join lists nodes for people to read.
func Join(nodes []Node) string {
	if len(nodes) == 0 {
		return "none"
	}
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = string(node)
	}
	return strings.Join(names, ", ")
}

// Count is a number of nodes, for people to read.
func Count(nodes int) string {
	if nodes == 1 {
		return "1 node"
	}
	return strconv.Itoa(nodes) + " nodes"
}

// Crowded is true if dealing the nodes out in turn gives one host a majority.
func Crowded(nodes, hosts int) bool { return (nodes+hosts-1)/hosts >= Majority(nodes) }
