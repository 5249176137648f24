package traffic

import (
	"bytes"
	"cmp"
	"context"
	"sync"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Prefetch is how many deliveries a consumer that is not held back may have unacked.
const Prefetch = 512

// Consumer takes messages with manual acks, and goes to the next node when its connection ends.
type Consumer struct {
	Client
	// Marker is the id to look out for.
	Marker history.MessageID

	// credit, if set, holds the consumer back: each ack takes one.
	credit   <-chan struct{}
	prefetch int

	mu         sync.Mutex
	markerFrom quorum.Node
}

// MarkerFrom is the node that delivered the marker, or empty until one has.
func (c *Consumer) MarkerFrom() quorum.Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.markerFrom
}

// Run consumes until ctx ends, which is no error.
func (c *Consumer) Run(ctx context.Context) error {
	for {
		receiver, err := connect(ctx, &c.Client, func(ctx context.Context, conn *broker.Conn) (*broker.Receiver, error) {
			return conn.Receiver(ctx, c.Queue, cmp.Or(c.prefetch, Prefetch))
		})
		if err == nil {
			err = c.serve(ctx, receiver)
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
	for {
		batch := receiver.Receive(ctx)
		if len(batch) == 0 {
			return nil
		}
		if err := c.record(receiver.Node, batch); err != nil {
			return err
		}
		if !c.awaitCredit(ctx, receiver, len(batch)) {
			return nil
		}
		settled, alive := c.settle(ctx, receiver, batch)
		if err := c.History.Record(settled...); err != nil || !alive {
			return err
		}
	}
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
	}
	return c.History.Record(events...)
}

// settle acks the deliveries whose body fits their id, and rejects the others. It returns what it wrote.
func (c *Consumer) settle(ctx context.Context, receiver *broker.Receiver, batch []broker.Delivery) (settled []history.Event, alive bool) {
	var acks []history.Event
	var lastIntact broker.Delivery
	for _, d := range batch {
		if !bytes.Equal(d.Body, bodyOf(d.ID)) {
			if receiver.Reject(ctx, d) != nil {
				return settled, false
			}
			settled = append(settled, c.event(history.Reject, receiver.Node, d.Message))
			continue
		}
		acks, lastIntact = append(acks, c.event(history.Ack, receiver.Node, d.Message)), d
		if d.ID == string(c.Marker) {
			c.mu.Lock()
			c.markerFrom = receiver.Node
			c.mu.Unlock()
		}
	}
	if len(acks) > 0 && receiver.AckThrough(ctx, lastIntact) != nil {
		return settled, false
	}
	return append(settled, acks...), true
}
