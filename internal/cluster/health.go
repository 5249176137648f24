package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const joinPatience = 90 * time.Second

// ErrSplit means that Mnesia has seen a partition. By default it stays split until one side restarts.
var ErrSplit = errors.New("the cluster's metadata is split; stop the nodes that were cut off, and start them again")

// Containers returns what Docker says of each node now. A node that was removed is missing.
func (c *Cluster) Containers(ctx context.Context) (map[quorum.Node]engine.Container, error) {
	containers, err := c.lister.Ask(ctx, struct{}{}, func(ctx context.Context, askers []struct{}) ([][]engine.Container, error) {
		containers, err := c.fleet.Containers(ctx, c.Name)
		return slices.Repeat([][]engine.Container{containers}, len(askers)), err
	})
	byNode := map[quorum.Node]engine.Container{}
	for _, container := range containers {
		byNode[quorum.Node(container.Labels[nodeLabel])] = container
	}
	return byNode, err
}

// Running lists the nodes whose process is there, and not frozen.
func (c *Cluster) Running(ctx context.Context) ([]*Node, error) {
	containers, err := c.Containers(ctx)
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return containers[n.Name].State != engine.Running }), err
}

// Survivors is Running, but an error if they are too few to decide anything.
func (c *Cluster) Survivors(ctx context.Context) ([]*Node, error) {
	running, err := c.Running(ctx)
	if err == nil && len(running) < quorum.Majority(c.Size) {
		err = fmt.Errorf("the majority is gone: %d of %d nodes are running (%s), and a quorum queue needs %d; "+
			"on a cluster kept with QG_KEEP=true, the cluster target starts the others again",
			len(running), c.Size, quorum.Join(Names(running)), quorum.Majority(c.Size))
	}
	return running, err
}

// AwaitJoined returns once every node names all the others as running.
func (c *Cluster) AwaitJoined(ctx context.Context) error {
	all := Names(c.Nodes)
	return await.Until(ctx, "all nodes to join", joinPatience, func(ctx context.Context) error {
		running, err := c.Running(ctx)
		if err != nil {
			return err
		}
		if len(running) < c.Size {
			return await.Hopeless(fmt.Errorf("all %d nodes must have joined, but only these are running: %s", c.Size, quorum.Join(Names(running))))
		}
		return await.Each(ctx, c.Nodes, func(ctx context.Context, node *Node) error {
			seen, err := node.standing(ctx)
			switch {
			case err != nil || slices.Equal(seen.Running, all):
				return err
			case seen.Split:
				return await.Hopeless(ErrSplit)
			}
			return fmt.Errorf("%s names only these as running: %s", node.Name, quorum.Join(seen.Running))
		})
	})
}

// Restore undoes whatever was done to the nodes, by whichever process, and returns once all have joined.
func (c *Cluster) Restore(ctx context.Context) error {
	if err := c.Revive(ctx); err != nil {
		return err
	}
	return c.AwaitJoined(ctx)
}

// Revive reconnects, thaws, relieves and starts nodes. They start together, since with Mnesia each waits for its peers.
func (c *Cluster) Revive(ctx context.Context) error {
	containers, err := c.Containers(ctx)
	if err != nil {
		return err
	}
	return await.Each(ctx, c.Nodes, func(ctx context.Context, node *Node) error {
		container, exists := containers[node.Name]
		if !exists {
			return fmt.Errorf("%s was removed, and cannot come back", node.Name)
		}
		if err := node.attach(ctx, container.Networks); err != nil {
			return err
		}
		switch container.State {
		case engine.Running:
			return node.relieve(ctx)
		case engine.Paused:
			return node.docker.Unpause(ctx, node.id)
		default:
			return node.start(ctx, node.awaitAMQP)
		}
	})
}

// CheckAlarms is an error if a node is short of memory or disk, and so blocks all publishers.
func (c *Cluster) CheckAlarms(ctx context.Context) error {
	return await.Each(ctx, c.Nodes, func(ctx context.Context, node *Node) error {
		seen, err := node.standing(ctx)
		if err == nil && seen.Alarms > 0 {
			return fmt.Errorf("%s reports a memory or disk alarm", node.Name)
		}
		return err
	})
}

// Version asks the broker which release it is.
func (n *Node) Version(ctx context.Context) (config.Version, error) {
	conn, err := broker.Dial(ctx, n.AMQP, "version check")
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return config.Version(conn.Version()), nil
}
