package cluster

import (
	"context"
	"fmt"
	"sync"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// hostOf deals the nodes out in turn, so that the first host has the most, and the last the fewest.
func hostOf(number, hosts int) int { return (number - 1) % hosts }

// Crowded lists the nodes of the first host, if they would be a majority.
func Crowded(size, hosts int) (nodes []quorum.Node) {
	for number := 1; number <= size; number++ {
		if hostOf(number, hosts) == 0 {
			nodes = append(nodes, nodeName(number))
		}
	}
	if len(nodes) < quorum.Majority(size) {
		return nil
	}
	return nodes
}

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
	host.SetAway(false)
	for _, node := range c.Nodes {
		node.console.close() // it may have broken meanwhile
	}
	return nil
}
