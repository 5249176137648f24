package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// Faults return messages to their queue again and again, and from 4.0 the
// broker drops one after 20 returns. -1 lifts that limit only on 4.x.
const unreachedDeliveryLimit = 1_000_000

// QueueType is a kind of queue. The empty one is Quorum.
type QueueType = topology.QueueType

// The types.
const (
	Quorum   = topology.Quorum
	Classic  = topology.Classic
	Mirrored = topology.Mirrored
	Stream   = topology.Stream
)

// Shape is how a queue is declared. Its zero value is a durable quorum queue with a member on every node.
type Shape struct {
	Type QueueType
	// Members is zero for one on every node.
	Members              int
	Transient, Exclusive bool
	// StockLimit leaves a quorum queue's delivery limit as the series has it.
	StockLimit bool
	Arguments  broker.Table
}

// UnsupportedError says that this series has no queue of some shape, in the broker's words.
type UnsupportedError struct{ Reason string }

func (e UnsupportedError) Error() string { return e.Reason }

// Declaration has the queue first led by the node that it is sent to.
func (q Queue) Declaration() broker.Queue {
	kind := cmp.Or(q.Shape.Type, Quorum)
	arguments := broker.Table{"x-queue-type": string(kind)}
	switch kind {
	case Quorum:
		arguments["x-quorum-initial-group-size"], arguments["x-queue-leader-locator"] = int64(q.MemberCount()), "client-local"
		if !q.Shape.StockLimit {
			arguments["x-delivery-limit"] = int64(unreachedDeliveryLimit)
		}
	case Stream:
		arguments["x-initial-cluster-size"], arguments["x-queue-leader-locator"] = int64(q.MemberCount()), "client-local"
	case Classic, Mirrored:
		arguments["x-queue-type"] = string(Classic)
	}
	maps.Copy(arguments, q.Shape.Arguments)
	return broker.Queue{Name: q.Name, Transient: q.Shape.Transient, Exclusive: q.Shape.Exclusive, Arguments: arguments}
}

// Declare declares the queue through node, which then leads it, and returns once every member exists, on disk too.
func (q Queue) Declare(ctx context.Context, node *Node) (Consensus, error) {
	if q.Shape.Type == Mirrored {
		err := q.SetPolicy(ctx, node, nil)
		if errors.Is(err, ErrRefused) {
			err = UnsupportedError{"this series has no mirrored queues: it refuses the policy key ha-mode"}
		}
		if err != nil {
			return Consensus{}, err
		}
	}
	err := node.Use(ctx, func(conn *broker.Conn) error { return conn.DeclareQueue(ctx, q.Declaration()) })
	if reason, _ := broker.Refusal(err); strings.Contains(reason, "transient_nonexcl_queues") {
		err = UnsupportedError{"this series refuses a queue that is not durable (transient_nonexcl_queues)"}
	}
	if err != nil {
		return Consensus{}, err
	}
	now, err := q.AwaitDeclared(ctx)
	if err != nil {
		return now, err
	}
	return now, q.SaveMetadata(ctx)
}

// AwaitDeclared returns once every node has heard of the queue, and every member is up.
func (q Queue) AwaitDeclared(ctx context.Context) (Consensus, error) {
	// A node may hear of the queue a moment after it is declared, so here ErrNoQueue is no reason to give up.
	return await.Value(ctx, "every member of "+q.Name, raftPatience, func(ctx context.Context) (Consensus, error) {
		now, err := q.Ask(ctx)
		switch {
		case err != nil:
			return now, err
		case len(now.unaware) > 0:
			return now, fmt.Errorf("%s have not heard of it", quorum.Join(now.unaware))
		case q.Shape.Type == Mirrored && now.Mirrors < cmp.Or(q.Shape.Members, q.Size)-1:
			return now, fmt.Errorf("it has %d mirrors in step", now.Mirrors)
		}
		return now, q.allUp(now)
	})
}

// Discover returns a queue that someone else declared, with the shape that its leader says it has.
func (q Queue) Discover(ctx context.Context) (Queue, Identity, error) {
	q.Shape = Shape{Members: 1} // so that any leader is believed
	now, err := q.AwaitLeader(ctx)
	q.Shape = Shape{Type: now.Type, Members: len(now.Members), Transient: now.Transient}
	return q, now.Identity, err
}

// SaveMetadata has every node write out what it knows of new queues.
func (c *Cluster) SaveMetadata(ctx context.Context) error {
	return await.Each(ctx, c.Nodes, func(ctx context.Context, node *Node) error {
		if err := node.saveMetadata(ctx); err != nil || node.disk == nil {
			return err
		}
		return node.onDisk(ctx, node.disk.Sync) // as the kernel would have long ago, on any but a new node
	})
}

// SetPolicy gives the queue a policy of its own, which keeps a mirrored one mirrored.
func (q Queue) SetPolicy(ctx context.Context, node *Node, definition broker.Table) error {
	whole := broker.Table{}
	if q.Shape.Type == Mirrored {
		whole["ha-mode"], whole["ha-sync-mode"] = "all", "automatic"
	}
	maps.Copy(whole, definition)
	return node.putPolicy(ctx, q.Name, "^"+regexp.QuoteMeta(q.Name)+"$", whole)
}

// Delete deletes the queue, if it exists.
func (q Queue) Delete(ctx context.Context) error {
	return q.Nodes[0].Use(ctx, func(conn *broker.Conn) error { return conn.DeleteQueue(ctx, q.Name) })
}

// Use calls work with a new connection to the node.
func (n *Node) Use(ctx context.Context, work func(*broker.Conn) error) error {
	conn, err := broker.Dial(ctx, n.AMQP, "set-up")
	if err != nil {
		return err
	}
	defer conn.Close()
	return work(conn)
}
