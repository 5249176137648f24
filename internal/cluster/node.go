package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/disk"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const bootPatience = 3 * time.Minute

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

// start starts the container and waits for ready, but no longer than the broker lives.
func (n *Node) start(ctx context.Context, ready func(context.Context) error) error {
	if err := n.awaitUnmounted(ctx); err != nil {
		return err
	}
	if err := n.docker.Start(ctx, n.id); err != nil {
		return fmt.Errorf("starting %s: %w", n.Name, err)
	}
	alive, died := context.WithCancelCause(ctx)
	defer died(nil)
	watch := await.Go(ctx, func(ctx context.Context) error {
		status, err := n.docker.AwaitExit(ctx, n.id)
		if err == nil {
			died(exited(status))
		}
		return nil
	})
	err := errors.Join(ready(alive), watch.Stop())
	if status, ok := errors.AsType[exited](context.Cause(alive)); ok {
		return fmt.Errorf("%s died while booting, with status %d; check QG_CONF, the image and Docker's memory limit. Its log says:\n%s",
			n.Name, int(status), n.lastWords(ctx))
	}
	return err
}

type exited int

func (exited) Error() string { return "the node exited" }

// awaitHeadStart returns once nodes that start now cannot overtake this one in founding the
// cluster. From 3.13 the oldest Erlang VM founds it. Before that, a node that is first
// at the lock would keep it while it waits for this one, so this one's database must exist.
func (n *Node) awaitHeadStart(ctx context.Context) error {
	ahead := `grep -q ^beam /proc/1/comm && { [ ! -e ~/joins-under-lock ] || [ -e ~/mnesia/rabbit@mq1/schema.DAT ]; } && echo ahead`
	if n.Host() != "" { // its age is told by its own clock, so it needs a longer lead
		ahead = listening(distributionPort) + " && " + ahead
	}
	return await.Until(ctx, string(n.Name)+" to found the cluster", bootPatience, func(ctx context.Context) error {
		answer, err := n.shell(ctx, ahead)
		if err == nil && answer != "ahead" {
			return errors.New("its Erlang VM or its database is not there yet")
		}
		return err
	})
}

func (n *Node) awaitAMQP(ctx context.Context) error {
	return await.Until(ctx, string(n.Name)+" to accept AMQP", bootPatience, func(ctx context.Context) error {
		if err := n.listens(ctx); err != nil {
			return err
		}
		conn, err := broker.Dial(ctx, n.AMQP, "readiness check")
		if err == nil {
			conn.Close()
		}
		return err
	})
}

// listens is a cheap first look where each connection costs a process in the container.
func (n *Node) listens(ctx context.Context) error {
	if n.Host() == "" {
		return nil
	}
	answer, err := n.shell(ctx, listening(amqpPort)+" && echo listens")
	if err == nil && answer != "listens" {
		return errors.New("it does not listen yet")
	}
	return err
}

func listening(port uint16) string {
	return fmt.Sprintf(`grep -qs ':%04X 0*:0000 0A' /proc/net/tcp /proc/net/tcp6`, port)
}
