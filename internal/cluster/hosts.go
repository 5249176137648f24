package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const glancePatience = 2 * time.Second

// hostOf deals the nodes out in turn, so that the first host has the most, and the last the fewest.
func hostOf(number, hosts int) int { return (number - 1) % hosts }

// Host is the node's entry in QG_HOSTS, if that is set.
func (n *Node) Host() string { return n.docker.Host }

// LastHost is the last that has any nodes, and those nodes.
func (c *Cluster) LastHost() (host *engine.Engine, nodes []quorum.Node) {
	host = c.fleet.Engines[min(c.Size, len(c.fleet.Engines))-1]
	for _, node := range c.Nodes {
		if node.docker == host {
			nodes = append(nodes, node.Name)
		}
	}
	return host, nodes
}

// Machines counts the kernels that the nodes run on, since several engines may share one.
func (c *Cluster) Machines(ctx context.Context) (int, error) {
	var mu sync.Mutex
	kernels := map[string]bool{}
	err := await.Each(ctx, c.Nodes, func(ctx context.Context, node *Node) error {
		id, err := node.shell(ctx, "cat /proc/sys/kernel/random/boot_id")
		mu.Lock()
		defer mu.Unlock()
		kernels[id] = true
		return err
	})
	return len(kernels), err
}

// AwaitHost returns once a host that was cut off answers again, and has it asked from then on.
func (c *Cluster) AwaitHost(ctx context.Context, host *engine.Engine) error {
	if err := await.Until(ctx, host.Host+" to answer again", bootPatience, host.Ping); err != nil {
		return fmt.Errorf("%w; check QG_HOST_RESTORE", err)
	}
	for _, node := range c.Nodes {
		node.console.close() // it may have broken meanwhile
	}
	return host.Return(ctx)
}

// CheckHostLost is an error if the last host still answers, and shows that its nodes were merely stopped.
// That it answers is no flaw in itself, since we may reach it by another network than its peers do.
func (c *Cluster) CheckHostLost(ctx context.Context) error {
	host, _ := c.LastHost()
	ctx, cancel := context.WithTimeout(ctx, glancePatience)
	defer cancel()
	containers, err := host.Containers(ctx, c.Name)
	if err == nil && slices.ContainsFunc(containers, func(c engine.Container) bool { return c.State != engine.Running }) {
		return fmt.Errorf("%s still answers, and its node is not running: QG_HOST_CUT must cut off the host, and not stop the node", host.Host)
	}
	return nil
}
