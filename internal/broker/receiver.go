package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const offsetKey = "x-stream-offset"

// Delivery is a message that waits for its ack.
type Delivery struct {
	Message
	Redelivered bool
	// Offset is its place in a stream, if it comes from one.
	Offset *int64
	tag    uint64
}

// Subscription is how a queue is consumed.
type Subscription struct {
	Queue string
	// Prefetch is how many messages the broker may send ahead of their acks. Zero sets no limit.
	Prefetch int
	// SharedPrefetch counts it over all consumers of the channel.
	SharedPrefetch bool
	AutoAck        bool
	Priority       int64
	// From is the offset at which to start in a stream.
	From *int64
}

// Receiver consumes one queue.
type Receiver struct {
	*Conn
	deliveries <-chan amqp.Delivery
	ended      chan struct{}
	tag        string
}

// ErrEnded means that a subscription gives no more deliveries.
var ErrEnded = errors.New("the subscription has ended")

// Receiver subscribes.
func (c *Conn) Receiver(ctx context.Context, s Subscription) (*Receiver, error) {
	r := &Receiver{Conn: c, ended: make(chan struct{}), tag: rand.Text()}
	closed := c.channel.NotifyClose(make(chan *amqp.Error, 1))
	go func() {
		defer close(r.ended)
		for range closed { // only its end matters
		}
	}()
	arguments := Table{}
	if s.Priority != 0 {
		arguments["x-priority"] = s.Priority
	}
	if s.From != nil {
		arguments[offsetKey] = *s.From
	}
	return r, c.call(ctx, "consuming "+s.Queue, func() (err error) {
		if s.Prefetch > 0 {
			if err := c.channel.Qos(s.Prefetch, 0, s.SharedPrefetch); err != nil {
				return err
			}
		}
		r.deliveries, err = c.channel.Consume(s.Queue, r.tag, s.AutoAck, false, false, false, arguments)
		return err
	})
}

// Receive waits for a delivery, and returns it with those that have arrived
// behind it. If it takes a value from wake first, it returns none, and no error.
func (r *Receiver) Receive(ctx context.Context, wake <-chan struct{}) ([]Delivery, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-wake:
		return nil, nil
	case d, open := <-r.deliveries:
		if !open {
			return nil, ErrEnded
		}
		return append([]Delivery{deliveryOf(d)}, r.Arrived()...), nil
	}
}

// Gather adds to a batch what arrives within patience, up to most. An ack is a write to a quorum queue's log, so few are quicker than many.
func (r *Receiver) Gather(batch []Delivery, most int, patience time.Duration) []Delivery {
	for enough := time.After(patience); len(batch) < most; {
		select {
		case d, open := <-r.deliveries:
			if !open {
				return batch
			}
			batch = append(batch, deliveryOf(d))
		case <-enough:
			return batch
		}
	}
	return batch
}

// Arrived returns the deliveries that need no waiting for.
func (r *Receiver) Arrived() (batch []Delivery) {
	for {
		select {
		case d, open := <-r.deliveries:
			if !open {
				return batch
			}
			batch = append(batch, deliveryOf(d))
		default:
			return batch
		}
	}
}

// Cancel ends the subscription. What it has delivered can still be settled.
func (r *Receiver) Cancel(ctx context.Context) error {
	return r.call(ctx, "cancelling", func() error { return r.channel.Cancel(r.tag, false) })
}

// Get fetches one message, which then waits for its ack. It returns nil if none is ready.
func (c *Conn) Get(ctx context.Context, queue string) (got *Delivery, err error) {
	err = c.call(ctx, "getting from "+queue, func() error {
		d, ok, err := c.channel.Get(queue, false)
		if ok {
			got = new(deliveryOf(d))
		}
		return err
	})
	return got, err
}

// Ended is closed once the channel is.
func (r *Receiver) Ended() <-chan struct{} { return r.ended }

// AckThrough acks d and all before it that are not settled. No error means only that the ack was written.
func (c *Conn) AckThrough(ctx context.Context, d Delivery) error {
	return c.call(ctx, "acking", func() error { return c.channel.Ack(d.tag, true) })
}

// Reject takes d off the queue without accepting it.
func (c *Conn) Reject(ctx context.Context, d Delivery) error {
	return c.call(ctx, "rejecting", func() error { return c.channel.Reject(d.tag, false) })
}

// Requeue gives d back with basic.reject, which counts towards a delivery limit on every series.
func (c *Conn) Requeue(ctx context.Context, d Delivery) error {
	return c.call(ctx, "requeueing", func() error { return c.channel.Reject(d.tag, true) })
}

func deliveryOf(d amqp.Delivery) Delivery {
	resend, _ := d.Headers[resendHeader].(int64)
	retry, _ := d.Headers[retryHeader].(int64)
	delivery := Delivery{
		Message:     Message{ID: d.MessageId, Body: d.Body, To: Address{Exchange: d.Exchange, Key: d.RoutingKey}, Resend: int(resend), Retry: int(retry), Priority: d.Priority},
		Redelivered: d.Redelivered, tag: d.DeliveryTag,
	}
	if offset, ok := d.Headers[offsetKey].(int64); ok {
		delivery.Offset = &offset
	}
	return delivery
}
