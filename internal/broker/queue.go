package broker

import (
	"context"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Faults return messages to their queue again and again, and from 4.0 the
// broker drops one after 20 returns. -1 lifts that limit only on 4.x.
const unreachedDeliveryLimit = 1_000_000

// QueueType is a queue's x-queue-type.
type QueueType string

// The queue types.
const (
	Quorum  QueueType = "quorum"
	Classic QueueType = "classic"
)

// DeclareQueue declares a durable queue, first led by this connection's node. Only a quorum queue has more members than that.
func (c *Conn) DeclareQueue(ctx context.Context, name string, kind QueueType, members int) error {
	arguments := amqp.Table{"x-queue-type": string(kind)}
	if kind == Quorum {
		arguments["x-quorum-initial-group-size"] = int64(members)
		arguments["x-queue-leader-locator"] = "client-local"
		arguments["x-delivery-limit"] = int64(unreachedDeliveryLimit)
	}
	return c.call(ctx, "declaring "+name, func() error {
		_, err := c.channel.QueueDeclare(name, true, false, false, false, arguments)
		return err
	})
}

// DeleteQueue deletes a queue with all that it holds.
func (c *Conn) DeleteQueue(ctx context.Context, name string) error {
	return c.call(ctx, "deleting "+name, func() error {
		_, err := c.channel.QueueDelete(name, false, false, false)
		return err
	})
}
