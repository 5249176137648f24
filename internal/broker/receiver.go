package broker

import (
	"context"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Delivery is a message that waits for its ack.
type Delivery struct {
	Message
	Redelivered bool
	tag         uint64
}

// Receiver consumes one queue with manual acks.
type Receiver struct {
	*Conn
	deliveries <-chan amqp.Delivery
	ended      chan struct{}
}

// Receiver subscribes. The broker sends at most prefetch messages ahead of their acks.
func (c *Conn) Receiver(ctx context.Context, queue string, prefetch int) (*Receiver, error) {
	r := &Receiver{Conn: c, ended: make(chan struct{})}
	closed := c.channel.NotifyClose(make(chan *amqp.Error, 1))
	go func() {
		defer close(r.ended)
		for range closed { // only its end matters
		}
	}()
	return r, c.call(ctx, "consuming "+queue, func() (err error) {
		if err := c.channel.Qos(prefetch, 0, false); err != nil {
			return err
		}
		r.deliveries, err = c.channel.Consume(queue, "", false, false, false, false, nil)
		return err
	})
}

// Receive waits for a delivery, and returns it with those that have arrived
// behind it. It returns none once the subscription or ctx has ended.
func (r *Receiver) Receive(ctx context.Context) (batch []Delivery) {
	select {
	case <-ctx.Done():
		return nil
	case d, open := <-r.deliveries:
		if !open {
			return nil
		}
		batch = append(batch, deliveryOf(d))
	}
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

// Ended is closed once the channel is.
func (r *Receiver) Ended() <-chan struct{} { return r.ended }

// AckThrough acks d and all before it that are not settled. No error means only that the ack was written.
func (r *Receiver) AckThrough(ctx context.Context, d Delivery) error {
	return r.call(ctx, "acking", func() error { return r.channel.Ack(d.tag, true) })
}

// Reject takes d off the queue without accepting it.
func (r *Receiver) Reject(ctx context.Context, d Delivery) error {
	return r.call(ctx, "rejecting", func() error { return r.channel.Reject(d.tag, false) })
}

func deliveryOf(d amqp.Delivery) Delivery {
	resend, _ := d.Headers[resendHeader].(int64)
	return Delivery{Message{ID: d.MessageId, Body: d.Body, Resend: int(resend)}, d.Redelivered, d.DeliveryTag}
}
