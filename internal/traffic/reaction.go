package traffic

import (
	"context"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
)

const retryTimer = 20 * time.Millisecond

// Reaction is what a worker does with a message whose work has failed.
type Reaction func(context.Context, job) error

// Reject leaves the message to the queue's dead-letter exchange, if it has one.
func Reject(ctx context.Context, j job) error {
	if err := j.reject(ctx); err != nil {
		return err
	}
	return j.reach(ctx, MidRetry)
}

// Requeue gives the message back to its queue.
func Requeue(ctx context.Context, j job) error {
	return j.settled(history.Requeue, j.receiver.Requeue(ctx, j.delivery))
}

// RejectThenRepublish lets go of the message, and has the only copy in memory until a timer sends it again.
func RejectThenRepublish(ctx context.Context, j job) error {
	if err := Reject(ctx, j); err != nil {
		return err
	}
	select {
	case <-time.After(retryTimer):
		return j.sendOn(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// RepublishThenAck lets go of the message only once the broker has confirmed its copy.
func RepublishThenAck(ctx context.Context, j job) error {
	if err := j.sendOn(ctx); err != nil {
		return err
	}
	if err := j.reach(ctx, MidRetry); err != nil {
		return err
	}
	return j.ack(ctx)
}

func (j job) sendOn(ctx context.Context) error {
	m := j.delivery.Message
	queue := j.w.Onward[min(m.Retry, len(j.w.Onward)-1)]
	m.Retry++
	return j.w.sender.forward(ctx, m, queue)
}
