package broker

import (
	"context"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/quorumgate/quorumgate/internal/topology"
)

// Table holds arguments or headers. Its numbers must be int64.
type Table = amqp.Table

// Queue is a queue's declaration.
type Queue struct {
	Name                 string
	Transient, Exclusive bool
	Arguments            Table
}

// Address is where a message is sent, or what a binding matches.
type Address struct {
	Exchange, Key string
	Headers       Table
}

// DeclareQueue declares a queue.
func (c *Conn) DeclareQueue(ctx context.Context, q Queue) error {
	return c.call(ctx, "declaring "+q.Name, func() error {
		_, err := c.channel.QueueDeclare(q.Name, !q.Transient, false, q.Exclusive, false, q.Arguments)
		return err
	})
}

// Ready counts a queue's messages that no consumer holds.
func (c *Conn) Ready(ctx context.Context, queue string) (count int, err error) {
	err = c.call(ctx, "counting "+queue, func() error {
		q, err := c.channel.QueueDeclarePassive(queue, true, false, false, false, nil)
		count = q.Messages
		return err
	})
	return count, err
}

// DeleteQueue deletes a queue with all that it holds, if it exists.
func (c *Conn) DeleteQueue(ctx context.Context, name string) error {
	return c.call(ctx, "deleting "+name, func() error {
		_, err := c.channel.QueueDelete(name, false, false, false)
		return err
	})
}

// DeclareExchange declares a durable exchange.
func (c *Conn) DeclareExchange(ctx context.Context, name string, kind topology.ExchangeType, arguments Table) error {
	return c.call(ctx, "declaring "+name, func() error {
		return c.channel.ExchangeDeclare(name, string(kind), true, false, false, false, arguments)
	})
}

// DeleteExchange deletes an exchange, if it exists.
func (c *Conn) DeleteExchange(ctx context.Context, name string) error {
	return c.call(ctx, "deleting "+name, func() error { return c.channel.ExchangeDelete(name, false, false) })
}

// Bind returns once this connection's node routes by the binding. Others may lag.
func (c *Conn) Bind(ctx context.Context, queue string, to Address) error {
	return c.call(ctx, "binding "+queue, func() error { return c.channel.QueueBind(queue, to.Key, to.Exchange, false, to.Headers) })
}
