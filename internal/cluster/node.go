package cluster

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/disk"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Node is one broker in its container.
type Node struct {
	Name       quorum.Node
	Container  string
	AMQP       broker.Endpoint
	Management netip.AddrPort

	number int
	docker *engine.Engine
	id     engine.ContainerID
	volume string
	links  []link
	// env is what its container was made with, if this process made it.
	env       []string
	replacing sync.Mutex
	// api uses no proxy.
	api     *http.Transport
	console console
	asker   await.Combiner[Queue, member]
	// watermark is the one to put back, while a memory alarm is of our making.
	watermark string
	// disk is nil unless the node has one of its own.
	disk *disk.Disk
}

func (c *Cluster) newNode(number int, docker *engine.Engine, id engine.ContainerID) *Node {
	name, ports := nodeName(number), c.layout.ports(number)
	n := &Node{
		Name: name, Container: c.layout.name(string(name)), Management: ports[managementPort],
		number: number, docker: docker, id: id, volume: c.layout.name(string(name) + "-" + c.Incarnation), links: c.layout.links(number),
	}
	n.AMQP = broker.Endpoint{Node: name, Address: ports[amqpPort], Login: c.Login, Connect: c.connector(n, amqpPort)}
	n.api = &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return c.connector(n, managementPort)(ctx)
	}}
	return n
}

// connector reaches a port of the node on loopback. Where that is not the engine's
// loopback, as in a CI job's container, it goes through the engine's API instead.
func (c *Cluster) connector(n *Node, port uint16) func(context.Context) (net.Conn, error) {
	address := c.layout.ports(n.number)[port].String()
	return func(ctx context.Context) (net.Conn, error) {
		if c.fleet.Spread() {
			return n.docker.Tunnel(ctx, n.container(), port)
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			c.onLoopback.Store(true)
		}
		if err == nil || c.onLoopback.Load() {
			return conn, err
		}
		return n.docker.Tunnel(ctx, n.container(), port)
	}
}

// container is for clients, which go on while an upgrade replaces it.
func (n *Node) container() engine.ContainerID {
	n.replacing.Lock()
	defer n.replacing.Unlock()
	return n.id
}

// attach puts the node on those of its networks that it is not on.
func (n *Node) attach(ctx context.Context, attached []string) error {
	for _, k := range n.links {
		if slices.Contains(attached, k.network) {
			continue
		}
		if err := n.docker.Attach(ctx, n.id, k.network, k.address); err != nil {
			return fmt.Errorf("attaching %s to %s: %w", n.Name, k.network, err)
		}
	}
	return nil
}
