package broker

import (
	"context"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Faults return messages to their queue again and again, and from 4.0 the
// broker drops one after 20 returns. -1 lifts that limit only on 4.x.
const unreachedDeliveryLimit = 1_000_000

// DeclareQuorumQueue declares a durable quorum queue, first led by this connection's node.
func (c *Conn) DeclareQuorumQueue(ctx context.Context, name string, members int) error {
	return c.call(ctx, "declaring "+name, func() error {
		_, err := c.channel.QueueDeclare(name, true, false, false, false, amqp.Table{
			"x-queue-type":                "quorum",
			"x-quorum-initial-group-size": int64(members),
			"x-queue-leader-locator":      "client-local",
			"x-delivery-limit":            int64(unreachedDeliveryLimit),
		})
		return err
	})
}
