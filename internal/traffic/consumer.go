package traffic

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/inbox"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const (
	// Prefetch is how many deliveries a consumer that is not held back may have unacked.
	Prefetch = 512
	// AckBatch is how many it acks at once, if they come within gatherPatience.
	AckBatch       = 64
	gatherPatience = 5 * time.Millisecond
)

// Consumer takes messages with manual acks, and goes to the next node when its connection ends.
type Consumer struct {
	Client
	Reading
	// Marker is the id to look out for.
	Marker history.MessageID

	// credit, if set, holds the consumer back: each ack takes one.
	credit   <-chan struct{}
	prefetch int

	mu       sync.Mutex
	progress Progress
}

// Reading is what a consumer makes of its messages, besides checking and acking them.
type Reading struct {
	// Effects, if set, takes the effect of each message before its ack.
	Effects *inbox.DB
	// Parked says that the queue is a side queue, and that its messages have ended there.
	Parked bool
	// From is the offset at which it means to start in a stream. With ForgetsOffset, it does not say so.
	From          *int64
	ForgetsOffset bool
	// Identify is set for messages that are not ours. It names them, and their bodies are not checked.
	Identify func(id string, body []byte) history.MessageID
}

// Progress is how far a consumer has got.
type Progress struct {
	Subscribed bool
	// Received counts all deliveries. A worker has Dealt with some, and Held is the rest of its connection's.
	Received, Dealt, Held int
	// MarkerFrom is the node that delivered the marker, once one has.
	MarkerFrom quorum.Node
}

// Progress can be asked while the consumer runs.
func (c *Consumer) Progress() Progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.progress
}

func (c *Consumer) advance(change func(*Progress)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.progress)
}

// Run consumes until ctx ends, which is no error.
func (c *Consumer) Run(ctx context.Context) error {
	subscription := broker.Subscription{Queue: c.Queue, Prefetch: cmp.Or(c.prefetch, Prefetch), From: c.From}
	if c.ForgetsOffset {
		subscription.From = nil
	}
	return c.run(ctx, subscription, c.serve)
}

// run subscribes again whenever serve returns with no error.
func (c *Consumer) run(ctx context.Context, s broker.Subscription, serve func(context.Context, *broker.Receiver) error) error {
	for {
		receiver, err := connect(ctx, &c.Client, func(ctx context.Context, conn *broker.Conn) (*broker.Receiver, error) {
			return conn.Receiver(ctx, s)
		})
		if err == nil {
			c.advance(func(p *Progress) { p.Subscribed = true })
			err = serve(ctx, receiver)
			c.advance(func(p *Progress) { p.Subscribed, p.Held = false, 0 })
			receiver.Close()
		} else if ctx.Err() != nil {
			return nil
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
	}
}

// serve consumes on one connection for as long as it lasts. Its end is no error.
func (c *Consumer) serve(ctx context.Context, receiver *broker.Receiver) error {
	if c.From != nil {
		if err := c.recordSubscription(receiver.Node, 0); err != nil {
			return err
		}
	}
	for {
		batch, ended := receiver.Receive(ctx, nil)
		if ended != nil {
			return nil
		}
		if c.credit == nil {
			batch = receiver.Gather(batch, AckBatch, gatherPatience)
		}
		for i := 0; i < len(batch) && c.Identify != nil; i++ {
			batch[i].ID = string(c.Identify(batch[i].ID, batch[i].Body))
		}
		if err := c.record(receiver.Node, batch); err != nil {
			return err
		}
		if !c.awaitCredit(ctx, receiver, len(batch)) {
			return nil
		}
		if err := c.applyEffects(batch); err != nil {
			return err
		}
		settled, alive := c.settle(ctx, receiver, batch)
		if err := c.History.Record(settled...); err != nil || !alive {
			return err
		}
	}
}

func (c *Consumer) recordSubscription(node quorum.Node, prefetch int) error {
	return c.History.Record(history.Event{Kind: history.Subscribe, Queue: c.Queue, Node: node, Client: c.Name, Count: prefetch, Position: c.From})
}

func (c *Consumer) applyEffects(batch []broker.Delivery) error {
	for _, d := range batch {
		if c.Effects != nil && intact(d.Message) {
			if err := c.Effects.Apply(d.ID, func() error { return nil }); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitCredit is false if the connection is to end instead.
func (c *Consumer) awaitCredit(ctx context.Context, receiver *broker.Receiver, acks int) bool {
	for ; acks > 0 && c.credit != nil; acks-- {
		select {
		case <-c.credit:
		case <-c.recall:
			c.tries = 0
			return false
		case <-receiver.Ended():
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (c *Consumer) record(node quorum.Node, batch []broker.Delivery) error {
	events := make([]history.Event, len(batch))
	for i, d := range batch {
		events[i] = c.event(history.Deliver, node, d.Message)
		events[i].Digest, events[i].Redelivered = history.DigestOf(d.Body), d.Redelivered
		events[i].Parked, events[i].Position = c.Parked, d.Offset
	}
	defer c.advance(func(p *Progress) { p.Received += len(batch) })
	return c.History.Record(events...)
}

// settle acks the deliveries whose body fits their id, and rejects the others. It returns what it wrote.
func (c *Consumer) settle(ctx context.Context, receiver *broker.Receiver, batch []broker.Delivery) (settled []history.Event, alive bool) {
	var acks []history.Event
	var lastIntact broker.Delivery
	for _, d := range batch {
		if c.Identify == nil && !intact(d.Message) {
			if receiver.Reject(ctx, d) != nil {
				return settled, false
			}
			settled = append(settled, c.event(history.Reject, receiver.Node, d.Message))
			continue
		}
		acks, lastIntact = append(acks, c.event(history.Ack, receiver.Node, d.Message)), d
		if d.ID == string(c.Marker) {
			c.advance(func(p *Progress) { p.MarkerFrom = receiver.Node })
		}
	}
	if len(acks) > 0 && receiver.AckThrough(ctx, lastIntact) != nil {
		return settled, false
	}
	return append(settled, acks...), true
}
