package traffic

import (
	"cmp"
	"context"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
)

// Doomed is a message that is held, to be rejected. The caller must Close it.
type Doomed struct {
	broker.Delivery
	client   *Client
	receiver *broker.Receiver
}

// Doom waits for the queue's first message, and takes no other.
func (c *Client) Doom(ctx context.Context) (*Doomed, error) {
	receiver, err := connect(ctx, c, func(ctx context.Context, conn *broker.Conn) (*broker.Receiver, error) {
		return conn.Receiver(ctx, broker.Subscription{Queue: c.Queue, Prefetch: 1})
	})
	if err != nil {
		return nil, err
	}
	batch, err := receiver.Receive(ctx, nil)
	if err == nil {
		err = cmp.Or((&Consumer{Client: *c}).record(receiver.Node, batch), receiver.Cancel(ctx))
	}
	if err != nil {
		receiver.Close()
		return nil, err
	}
	return &Doomed{batch[0], c, receiver}, nil
}

// Reject returns once the broker has the reject, and records where the message should now go.
func (d *Doomed) Reject(ctx context.Context, route history.Route) error {
	event := d.client.event(history.DeadLetter, d.receiver.Node, d.Message)
	event.Route, event.Digest = &route, history.DigestOf(d.Body)
	if err := d.receiver.Reject(ctx, d.Delivery); err != nil {
		return err
	}
	if err := d.receiver.Sync(ctx); err != nil {
		return err
	}
	return d.client.History.Record(event)
}

// Spare acks the message instead.
func (d *Doomed) Spare(ctx context.Context) error {
	return cmp.Or(d.receiver.AckThrough(ctx, d.Delivery), d.client.History.Record(d.client.event(history.Ack, d.receiver.Node, d.Message)))
}

// Close gives the message back, unless it was settled.
func (d *Doomed) Close() { d.receiver.Close() }
