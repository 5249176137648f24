package features

import (
	"context"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/broker"
)

// Who gets which message, and when.

// messagePriority sends rising priorities, and counts how many of them overtake the one before.
func messagePriority(ctx context.Context, t *trial) (Cell, error) {
	const priorities = 10
	if err := t.declareEither(ctx, broker.Table{"x-max-priority": int64(priorities)}); err != nil {
		return Cell{}, err
	}
	for i, m := range t.messages(priorities) {
		m.Priority = uint8(i + 1)
		if err := t.store(ctx, m); err != nil {
			return Cell{}, err
		}
	}
	order, err := t.takeAll(ctx, t.Name)
	if len(order) != priorities {
		return no(fmt.Sprintf("%d of %d messages came", len(order), priorities)), err
	}
	levels := 1
	for priority := 2; priority <= priorities; priority++ {
		if slices.Index(order, priority) < slices.Index(order, priority-1) {
			levels++
		}
	}
	if levels == 1 {
		return no("ignored"), err
	}
	return yes(fmt.Sprintf("%d levels of %d tried", levels, priorities)), err
}

// consumerPriority wants the consumer of higher priority to get everything, though it came second.
func consumerPriority(ctx context.Context, t *trial) (Cell, error) {
	if err := t.declare(ctx, nil); err != nil {
		return Cell{}, err
	}
	low, err := t.Receiver(ctx, broker.Subscription{Queue: t.Name, Prefetch: offered})
	if err != nil {
		return Cell{}, err
	}
	high, err := t.Receiver(ctx, broker.Subscription{Queue: t.Name, Prefetch: offered, Priority: 10})
	if err != nil {
		return Cell{}, underTest(err)
	}
	if err := t.store(ctx, t.messages(offered)...); err != nil {
		return Cell{}, err
	}
	var toLow, toHigh int
	_, err = happens(ctx, func() (bool, error) {
		toLow, toHigh = toLow+len(low.Arrived()), toHigh+len(high.Arrived())
		return toLow+toHigh == offered, nil
	})
	return either(toHigh == offered, "ignored"), err
}

func deadLettering(ctx context.Context, t *trial) (Cell, error) {
	dead, arguments, err := t.withDeadLetters(ctx, broker.Table{})
	if err != nil {
		return Cell{}, err
	}
	if err := t.declare(ctx, arguments); err != nil {
		return Cell{}, err
	}
	if _, err := t.failUpTo(ctx, 1, t.Reject); err != nil {
		return Cell{}, err
	}
	arrived, err := t.comesToHold(ctx, dead, 1)
	return either(arrived, "ignored"), err
}

// failUpTo stores a message, and fails it until it no longer comes. It returns how often it came.
func (t *trial) failUpTo(ctx context.Context, most int, fail func(context.Context, broker.Delivery) error) (came int, _ error) {
	if err := t.store(ctx, t.message(1)); err != nil {
		return 0, err
	}
	for ; came < most; came++ {
		d, err := t.Get(ctx, t.Name)
		if d == nil || err != nil {
			return came, err
		}
		if err := fail(ctx, *d); err != nil {
			return came, err
		}
	}
	return came, nil
}

// poisonHandling wants a delivery limit to end the requeues, and also sees whether there is one by default.
func poisonHandling(ctx context.Context, t *trial) (Cell, error) {
	const deliveryLimit, forEver = 2, 50
	t.Shape.StockLimit = true
	if err := t.declare(ctx, broker.Table{"x-delivery-limit": int64(deliveryLimit)}); err != nil {
		return Cell{}, err
	}
	if came, err := t.failUpTo(ctx, forEver, t.Requeue); came != deliveryLimit+1 || err != nil {
		return no("ignored"), err
	}
	t.Name += ".default"
	if err := t.declare(ctx, nil); err != nil {
		return Cell{}, err
	}
	came, err := t.failUpTo(ctx, forEver, t.Requeue)
	if came == forEver {
		return yes("no limit by default"), err
	}
	return yes(fmt.Sprintf("a limit of %d by default", came-1)), err
}

// globalPrefetch wants two consumers of one channel to share its limit.
func globalPrefetch(ctx context.Context, t *trial) (Cell, error) {
	if err := t.declare(ctx, nil); err != nil {
		return Cell{}, err
	}
	if err := t.store(ctx, t.messages(offered)...); err != nil {
		return Cell{}, err
	}
	for range 2 {
		if _, err := t.Receiver(ctx, broker.Subscription{Queue: t.Name, Prefetch: limit, SharedPrefetch: true}); err != nil {
			return Cell{}, underTest(err)
		}
	}
	// A queue hands out what it can before it answers.
	now, err := t.AwaitLeader(ctx)
	if now.Unacked == 2*limit {
		return no("acts per consumer"), err
	}
	return either(now.Unacked == limit, "ignored"), err
}
