package cluster

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/engine"
)

// Create makes a cluster of a local image, and returns once its nodes have
// joined. After an error, what it made is left for the caller to remove by label.
func Create(ctx context.Context, fleet *engine.Fleet, spec Spec, image string) (*Cluster, error) {
	c := &Cluster{
		Name: spec.Name, Incarnation: shortID(), Size: spec.Size, Image: image, Timing: spec.Timing,
		Login: broker.Login{User: "quorumgate-" + shortID(), Password: cryptorand.Text()},
		fleet: fleet, confDigest: spec.confDigest(),
	}
	err := await.Both(ctx, c.createNodeNetworks, func(ctx context.Context) error {
		return fleet.CreateLocalNetwork(ctx, layout{cluster: spec.Name}.name("clients"), engine.Labels{engine.ClusterLabel: c.Name})
	})
	if err != nil {
		return nil, fmt.Errorf("creating the networks: %w", err)
	}
	for number := 1; number <= c.Size; number++ {
		c.Nodes = append(c.Nodes, c.newNode(number, fleet.Engines[hostOf(number, len(fleet.Engines))], ""))
	}
	if err = c.boot(ctx, spec); err == nil {
		err = c.AwaitJoined(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// createNodeNetworks claims a free slot by making its networks.
func (c *Cluster) createNodeNetworks(ctx context.Context) error {
	create := func(k link) error {
		return c.fleet.CreateSharedNetwork(ctx, k.network, engine.Labels{engine.ClusterLabel: c.Name}, k.subnet())
	}
	for _, slot := range rand.Perm(256) {
		c.layout = layout{c.Name, c.Size, uint8(slot)}
		if !c.layout.portsFree(ctx) {
			continue
		}
		err := create(c.layout.peers(1))
		if errors.Is(err, engine.ErrSubnetTaken) {
			continue
		}
		if err == nil && c.layout.onSide(c.Size) {
			err = create(c.layout.side(c.Size))
		}
		return err
	}
	return errors.New("no subnet of 10.231.0.0/16 is free together with its loopback ports; remove unused Docker networks")
}

// boot starts all nodes side by side, but for the head start of mq1, which the others join.
func (c *Cluster) boot(ctx context.Context, spec Spec) error {
	cookie := cryptorand.Text()
	founded := make(chan struct{})
	return await.Each(ctx, c.Nodes, func(ctx context.Context, node *Node) error {
		node.env = c.nodeEnv(spec, node.number, cookie)
		if err := node.makeDisk(ctx, spec); err != nil {
			return fmt.Errorf("making the disk of %s: %w", node.Name, err)
		}
		if err := c.createContainer(ctx, node, c.Image); err != nil {
			return fmt.Errorf("creating %s: %w", node.Name, err)
		}
		if node.number == 1 {
			return node.start(ctx, func(ctx context.Context) error {
				if err := node.awaitHeadStart(ctx); err != nil {
					return err
				}
				close(founded)
				return node.awaitAMQP(ctx)
			})
		}
		select {
		case <-founded:
			return node.start(ctx, node.awaitAMQP)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

func (c *Cluster) createContainer(ctx context.Context, node *Node, image string) error {
	id, err := node.docker.CreateContainer(ctx, engine.ContainerSpec{
		Name: node.Container, Hostname: string(node.Name), Image: image, User: "rabbitmq",
		Command: []string{"sh", "-c", bootScript}, Env: node.env,
		Volume: node.volume, VolumePath: home, Device: node.device(),
		Network: c.layout.name("clients"), Ports: c.layout.ports(node.number),
		Labels: engine.Labels{
			engine.ClusterLabel: c.Name, nodeLabel: string(node.Name), incarnationLabel: c.Incarnation,
			slotLabel: strconv.Itoa(int(c.layout.slot)), sizeLabel: strconv.Itoa(c.Size),
			imageLabel: image, timingLabel: string(c.Timing), confLabel: c.confDigest,
		},
	})
	if err != nil {
		return err
	}
	node.replacing.Lock()
	node.id = id
	node.replacing.Unlock()
	return node.attach(ctx, nil)
}

func shortID() string { return strings.ToLower(cryptorand.Text()[:8]) }
