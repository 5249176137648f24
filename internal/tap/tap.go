// Package tap is an AMQP 0-9-1 proxy on loopback. It passes bytes on unchanged, records
// what they mean, and can break a connection at a moment of a saboteur's choice.
package tap

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// Recorder takes events on their way to the history.
type Recorder interface {
	Record(events ...history.Event) error
}

// Tap stands in front of the nodes of one cluster.
type Tap struct {
	nodes    []broker.Endpoint
	history  Recorder
	saboteur Saboteur
	routes   *routes

	// ctx ends with the tap, and its cause is the error that ended it.
	ctx     context.Context
	end     context.CancelCauseFunc
	serving sync.WaitGroup

	mu     sync.Mutex
	open   []*conn
	counts map[history.Command]int
	// preferred is the node that the balancer sends clients to, until that is away.
	preferred int
	away      quorum.Node
}

var errClosed = errors.New("the tap is closed")

// New returns a tap that the caller must Close. Without a saboteur, it only watches.
func New(ctx context.Context, nodes []broker.Endpoint, live *topology.Live, to Recorder, saboteur Saboteur) *Tap {
	t := &Tap{nodes: nodes, history: to, saboteur: saboteur, routes: &routes{live: live, users: map[topology.Ref]int{}}, counts: map[history.Command]int{}}
	t.ctx, t.end = context.WithCancelCause(ctx)
	return t
}

// Doors are the addresses by which one command reaches the cluster.
type Doors struct {
	// Balancer leads to a live node, and each of Nodes to one node.
	Balancer string
	Nodes    []string
}

// Open gives a command doors of its own, by which its connections are told from those of others.
func (t *Tap) Open(command history.Command) (doors Doors, err error) {
	for _, node := range t.nodes {
		address, err := t.listen(command, func() []broker.Endpoint { return []broker.Endpoint{node} })
		if err != nil {
			return doors, err
		}
		doors.Nodes = append(doors.Nodes, address)
	}
	doors.Balancer, err = t.listen(command, t.balance)
	return doors, err
}

func (t *Tap) listen(command history.Command, choose func() []broker.Endpoint) (string, error) {
	listener, err := new(net.ListenConfig).Listen(t.ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("opening the tap: %w", err)
	}
	context.AfterFunc(t.ctx, func() { _ = listener.Close() }) // which Accept then reports
	t.spawn(func() error {
		for {
			client, err := listener.Accept()
			if err != nil {
				return fmt.Errorf("the tap cannot take a connection: %w", err)
			}
			t.spawn(func() error { return t.serve(command, client, choose()) })
		}
	})
	return listener.Addr().String(), nil
}

// spawn ends the tap if work fails.
func (t *Tap) spawn(work func() error) {
	t.serving.Go(func() {
		if err := await.Safely(work); err != nil {
			t.end(err)
		}
	})
}

func (t *Tap) balance() []broker.Endpoint {
	t.mu.Lock()
	defer t.mu.Unlock()
	live := slices.Concat(t.nodes[t.preferred:], t.nodes[:t.preferred])
	return slices.DeleteFunc(live, func(e broker.Endpoint) bool { return e.Node == t.away })
}

// Avoid has the balancer leave out one node, or none. Its port can take connections even while it boots.
func (t *Tap) Avoid(node quorum.Node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.away = node; t.nodes[t.preferred].Node == node {
		t.preferred = (t.preferred + 1) % len(t.nodes)
	}
}

func (t *Tap) enrol(c *conn) (leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[c.command]++
	c.name, t.open = fmt.Sprintf("app%d#%d", c.command, t.counts[c.command]), append(t.open, c)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.open = slices.DeleteFunc(t.open, func(other *conn) bool { return other == c })
	}
}

func (t *Tap) connections() []*conn {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.open)
}

// Idle is true if no client is connected.
func (t *Tap) Idle() bool { return len(t.connections()) == 0 }

// Queues lists those that were loaded or declared, and are still there.
func (t *Tap) Queues() []*topology.Queue { return t.routes.queues() }

// Err is what has ended the tap, if anything has.
func (t *Tap) Err() error { return context.Cause(t.ctx) }

// Close returns once every connection has ended and is recorded.
func (t *Tap) Close() error {
	t.end(errClosed)
	t.serving.Wait()
	if err := t.Err(); !errors.Is(err, errClosed) {
		return err
	}
	return nil
}
