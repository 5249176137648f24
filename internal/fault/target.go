package fault

import (
	"slices"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Target chooses the nodes to strike, given who leads at that moment. It puts the leader first.
type Target func(s Scene, leader quorum.Node) []quorum.Node

// Leader is the node that leads the queue.
func Leader(_ Scene, leader quorum.Node) []quorum.Node { return []quorum.Node{leader} }

// Follower is any other node.
func Follower(s Scene, leader quorum.Node) []quorum.Node { return lineUp(s, leader)[1:2] }

// Minority is as many nodes as can be spared, the leader among them.
func Minority(s Scene, leader quorum.Node) []quorum.Node { return lineUp(s, leader)[:spare(s)] }

// MinorityWithout is as many nodes as can be spared, and never this one.
func MinorityWithout(spared quorum.Node) Target {
	return func(s Scene, leader quorum.Node) []quorum.Node {
		return slices.DeleteFunc(lineUp(s, leader), func(n quorum.Node) bool { return n == spared })[:spare(s)]
	}
}

// Majority is one node more than can be spared.
func Majority(s Scene, leader quorum.Node) []quorum.Node { return lineUp(s, leader)[:spare(s)+1] }

// All is every node.
func All(s Scene, leader quorum.Node) []quorum.Node { return lineUp(s, leader) }

// Last is the node that holds the queues of one member.
func Last(s Scene, _ quorum.Node) []quorum.Node { return cluster.Names(s.Queue.Nodes[s.Queue.Size-1:]) }

// Only is this node, whoever leads.
func Only(node quorum.Node) Target {
	return func(Scene, quorum.Node) []quorum.Node { return []quorum.Node{node} }
}

func spare(s Scene) int { return s.Queue.Size - quorum.Majority(s.Queue.Size) }

// lineUp is the leader, and then the others in an order of the seed's choice.
func lineUp(s Scene, leader quorum.Node) []quorum.Node {
	nodes := cluster.Names(s.Queue.Nodes)
	s.Choices.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return leaderFirst(nodes, leader)
}

func leaderFirst(nodes []quorum.Node, leader quorum.Node) []quorum.Node {
	if i := slices.Index(nodes, leader); i > 0 {
		nodes[0], nodes[i] = nodes[i], nodes[0]
	}
	return nodes
}
