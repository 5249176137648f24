// Package cluster runs RabbitMQ nodes in containers, and asks them how they are.
// Docker holds all of a cluster's facts, so any process can Find it again.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// The labels of a node, besides engine.ClusterLabel.
const (
	nodeLabel        = "quorumgate.node"
	incarnationLabel = "quorumgate.incarnation"
	slotLabel        = "quorumgate.slot"
	sizeLabel        = "quorumgate.nodes"
	imageLabel       = "quorumgate.image"
	timingLabel      = "quorumgate.timing"
	confLabel        = "quorumgate.conf"
)

// Cluster is a set of nodes that were made together.
type Cluster struct {
	Name string
	// Incarnation tells this cluster from earlier and later ones of its name.
	Incarnation string
	// Size is how many nodes it was made with. A half-built one has fewer Nodes.
	Size   int
	Image  string
	Timing config.Timing
	Login  broker.Login
	Nodes  []*Node

	fleet      *engine.Fleet
	layout     layout
	imageID    string
	confDigest string
	// onLoopback is true once a published port has answered.
	onLoopback atomic.Bool
	lister     await.Combiner[struct{}, []engine.Container]
}

// Find returns the cluster of that name, or nil if it has no container.
func Find(ctx context.Context, fleet *engine.Fleet, name string) (*Cluster, error) {
	containers, err := fleet.Containers(ctx, name)
	if err != nil || len(containers) == 0 {
		return nil, err
	}
	slices.SortFunc(containers, func(a, b engine.Container) int { return cmp.Compare(a.Labels[nodeLabel], b.Labels[nodeLabel]) })
	first := containers[len(containers)-1]
	env, err := first.Engine.Env(ctx, first.ID)
	if err != nil {
		return nil, fmt.Errorf("inspecting %s: %w", first.Name, err)
	}
	// Labels that are missing read as a size of 0, which no setting asks for.
	size, _ := strconv.Atoi(first.Labels[sizeLabel])
	slot, _ := strconv.ParseUint(first.Labels[slotLabel], 10, 8)
	c := &Cluster{
		Name: name, Incarnation: first.Labels[incarnationLabel], Size: size,
		Image: first.Labels[imageLabel], Timing: config.Timing(first.Labels[timingLabel]),
		Login: broker.Login{User: env[userVariable], Password: env[passwordVariable]},
		fleet: fleet, layout: layout{name, size, uint8(slot)}, imageID: first.ImageID, confDigest: first.Labels[confLabel],
	}
	for number := 1; number <= size; number++ {
		for _, container := range containers {
			if quorum.Node(container.Labels[nodeLabel]) == nodeName(number) {
				c.Nodes = append(c.Nodes, c.newNode(number, container.Engine, container.ID))
			}
		}
	}
	return c, nil
}

// Node returns the node of that name, or nil.
func (c *Cluster) Node(name quorum.Node) *Node {
	for _, node := range c.Nodes {
		if node.Name == name {
			return node
		}
	}
	return nil
}

// Side lists the largest minority, which is the one that can be cut off together.
func (c *Cluster) Side() []quorum.Node { return Names(c.Nodes[quorum.Majority(c.Size):]) }

// Close ends this process's connections to the nodes, and leaves them standing. A disk then goes once its node stops.
func (c *Cluster) Close() {
	for _, node := range c.Nodes {
		node.console.close()
		if node.disk != nil {
			node.disk.Release()
		}
	}
}

// Names lists the names of nodes.
func Names(nodes []*Node) []quorum.Node {
	names := make([]quorum.Node, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return names
}

// Endpoints lists how clients reach nodes.
func Endpoints(nodes []*Node) []broker.Endpoint {
	endpoints := make([]broker.Endpoint, len(nodes))
	for i, node := range nodes {
		endpoints[i] = node.AMQP
	}
	return endpoints
}
