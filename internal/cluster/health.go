package cluster

import (
	"context"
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

// Containers returns what Docker says of each node now. A node that was removed is missing.
func (c *Cluster) Containers(ctx context.Context) (map[quorum.Node]engine.Container, error) {
	containers, err := c.docker.Containers(ctx, c.Name)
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
			peers, err := node.runningPeers(ctx)
			if err == nil && !slices.Equal(peers, all) {
				return fmt.Errorf("%s names only these as running: %s", node.Name, quorum.Join(peers))
			}
			return err
		})
	})
}

// Restore undoes whatever was done to the nodes, by whichever process, and
// returns once all have joined. They start together, since with Mnesia each waits for its peers.
func (c *Cluster) Restore(ctx context.Context) error {
	containers, err := c.Containers(ctx)
	if err != nil {
		return err
	}
	err = await.Each(ctx, c.Nodes, func(ctx context.Context, node *Node) error {
		container := containers[node.Name]
		if err := node.attach(ctx, container.Networks); err != nil {
			return err
		}
		switch container.State {
		case engine.Running:
			return nil
		case engine.Paused:
			return c.docker.Unpause(ctx, node.id)
		default:
			return node.start(ctx, node.awaitAMQP)
		}
	})
	if err != nil {
		return err
	}
	return c.AwaitJoined(ctx)
}

// Version asks the brokers which release they are. All run one image, so one answers for all.
func (c *Cluster) Version(ctx context.Context) (config.Version, error) {
	conn, err := broker.Dial(ctx, c.Nodes[0].AMQP, "version check")
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return config.Version(conn.Version()), nil
}
