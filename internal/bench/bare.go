package bench

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// bare is traffic with nothing around the client library: the same messages, window and prefetch, and no record.
type bare struct {
	address string
	login   broker.Login
	queue   string
	size    int
}

// bodySize is about that of our own messages.
const bodySize = 72

func (b bare) onChannel(ctx context.Context, work func(*amqp.Channel) error) error {
	conn, err := amqp.Dial(fmt.Sprintf("amqp://%s:%s@%s", b.login.User, b.login.Password, b.address))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })() // the error is the loop's to report
	channel, err := conn.Channel()
	if err != nil {
		return err
	}
	return work(channel)
}

func (b bare) publish(ctx context.Context, count int) error {
	return b.onChannel(ctx, func(channel *amqp.Channel) (err error) {
		if err := channel.Confirm(false); err != nil {
			return err
		}
		var window [traffic.Window]*amqp.DeferredConfirmation
		body := make([]byte, b.size)
		for i := 0; i < count+len(window) && err == nil; i++ {
			slot := &window[i%len(window)]
			if *slot != nil && !(*slot).Wait() {
				return errors.New("a publish was not confirmed")
			}
			if *slot = nil; i < count {
				message := amqp.Publishing{MessageId: strconv.Itoa(i), Body: body, DeliveryMode: amqp.Persistent}
				*slot, err = channel.PublishWithDeferredConfirm("", b.queue, true, false, message)
			}
		}
		return err
	})
}

func (b bare) consume(ctx context.Context, count int) error {
	return b.onChannel(ctx, func(channel *amqp.Channel) error {
		if err := channel.Qos(traffic.Prefetch, 0, false); err != nil {
			return err
		}
		deliveries, err := channel.Consume(b.queue, "", false, false, false, false, nil)
		for left := count; left > 0 && err == nil; left-- {
			d, open := <-deliveries
			if !open {
				return errors.New("the deliveries ended early")
			}
			if left%traffic.AckBatch == 1 { // in batches, which is the fastest way
				err = d.Ack(true)
			}
		}
		return err
	})
}
