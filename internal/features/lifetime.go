package features

import (
	"context"
	"errors"
	"slices"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/cluster"
)

// What lives how long, and where.

// nonDurable wants a queue that works, and is gone after the crash.
func nonDurable(ctx context.Context, t *trial) (Cell, error) {
	t.Shape.Transient = true
	if err := t.declare(ctx, nil); err != nil {
		return Cell{}, err
	}
	t.afterCrash = func(ctx context.Context, t *trial) (Cell, error) {
		gone, err := t.vanishes(ctx)
		return either(gone, "outlives a restart"), err
	}
	return Cell{}, t.store(ctx, t.message(1))
}

// perMessagePersistence wants a persistent message to outlive the crash, and a transient one beside it not to.
func perMessagePersistence(ctx context.Context, t *trial) (Cell, error) {
	if err := t.declare(ctx, nil); err != nil {
		return Cell{}, err
	}
	t.afterCrash = func(ctx context.Context, t *trial) (Cell, error) {
		if _, err := t.AwaitLeader(ctx); err != nil {
			return Cell{}, err
		}
		kept, err := t.takeAll(ctx, t.Name)
		switch {
		case slices.Equal(kept, []int{2}):
			return yes(""), err
		case slices.Equal(kept, []int{1, 2}):
			return no("all are persistent"), err
		}
		return no("a persistent message was lost"), err
	}
	transient := t.message(1)
	transient.Transient = true
	return Cell{}, t.store(ctx, transient, t.message(2))
}

// exclusive wants a queue that another connection cannot use, and that goes with its own.
func exclusive(ctx context.Context, t *trial) (Cell, error) {
	t.Shape.Exclusive = true
	if err := t.declare(ctx, nil); err != nil {
		return Cell{}, err
	}
	now, err := t.AwaitLeader(ctx)
	if err != nil || t.Shape.Type == cluster.Mirrored && now.Mirrors == 0 {
		return no("it is not mirrored"), err
	}
	err = t.Nodes[0].Use(ctx, func(other *broker.Conn) error {
		_, err := other.Get(ctx, t.Name)
		return err
	})
	if _, locked := broker.Refusal(err); !locked {
		return no("others can use it"), err
	}
	t.Sender.Close()
	gone, err := t.vanishes(ctx)
	return either(gone, "outlives its connection"), err
}

// membershipChanges wants a queue on one node to gain a copy on a second.
func membershipChanges(ctx context.Context, t *trial) (Cell, error) {
	mirrored := t.Shape.Type == cluster.Mirrored
	if t.Shape.Members = 1; mirrored {
		t.Shape.Type = cluster.Classic // until the policy below
	}
	if err := t.declare(ctx, nil); err != nil {
		return Cell{}, err
	}
	var err error
	how := "by command"
	if mirrored {
		how, err = "by policy", t.SetPolicy(ctx, t.Nodes[0], broker.Table{"ha-mode": "exactly", "ha-params": 2})
	} else {
		err = t.Nodes[0].AddMember(ctx, t.Name, t.Nodes[1].Name)
	}
	if errors.Is(err, cluster.ErrRefused) {
		return Cell{Note: "refused", Refusal: err.Error()}, nil
	}
	if err != nil {
		return Cell{}, err
	}
	grown, err := happens(ctx, func() (bool, error) {
		now, err := t.AwaitLeader(ctx)
		return len(now.Up)+now.Mirrors == 2, err
	})
	if !grown {
		return no("ignored"), err
	}
	return yes(how), err
}

const shortTTL = int64(2000)

// messageTTL wants the message to leave as a dead letter, since a count of 0 can also mean that a queue is slow.
func messageTTL(ctx context.Context, t *trial) (Cell, error) {
	dead, arguments, err := t.withDeadLetters(ctx, broker.Table{"x-message-ttl": shortTTL})
	if err != nil {
		return Cell{}, err
	}
	if err := t.declare(ctx, arguments); err != nil {
		return Cell{}, err
	}
	if err := t.store(ctx, t.message(1)); err != nil {
		return Cell{}, err
	}
	expired, err := t.comesToHold(ctx, dead, 1)
	return either(expired, "ignored"), err
}

// queueTTL wants a queue to go once its consumer has.
func queueTTL(ctx context.Context, t *trial) (Cell, error) {
	if err := t.sendDeclaration(ctx, broker.Table{"x-expires": 2 * shortTTL}); err != nil {
		return Cell{}, err
	}
	if _, err := t.Receiver(ctx, broker.Subscription{Queue: t.Name}); err != nil {
		return Cell{}, err
	}
	if _, err := t.AwaitDeclared(ctx); err != nil {
		return Cell{}, err
	}
	t.Sender.Close()
	gone, err := t.vanishes(ctx)
	return either(gone, "ignored"), err
}

// lazyStorage wants the bodies of a backlog kept out of memory, with x-queue-mode=lazy if they are not anyway.
func lazyStorage(ctx context.Context, t *trial) (Cell, error) {
	switch atOnce, inTheEnd, err := t.keepsBodiesOnDisk(ctx, nil); {
	case atOnce || err != nil:
		return yes("always"), err
	case inTheEnd:
		return yes("once the shared log rolls over"), nil
	}
	lazy, _, err := t.keepsBodiesOnDisk(ctx, broker.Table{"x-queue-mode": "lazy"})
	if !lazy {
		return no("ignored"), err
	}
	return yes("with x-queue-mode=lazy"), err
}

// keepsBodiesOnDisk weighs a backlog as it stands, and again once the brokers have written out all that they would in time.
func (t *trial) keepsBodiesOnDisk(ctx context.Context, arguments broker.Table) (atOnce, inTheEnd bool, _ error) {
	const count, size = 64, 512 << 10
	if err := t.declare(ctx, arguments); err != nil {
		return false, false, err
	}
	empty, err := t.weighAtRest(ctx)
	for _, m := range t.messages(count) {
		if m.Body = make([]byte, size); err == nil {
			err = t.store(ctx, m)
		}
	}
	if err != nil {
		return false, false, err
	}
	full, err := t.LiveBytes(ctx)
	if err != nil {
		return false, false, err
	}
	rested, err := t.weighAtRest(ctx)
	return full-empty < count*size/2, rested-empty < count*size/2, errors.Join(err, t.Delete(ctx))
}

func (t *trial) weighAtRest(ctx context.Context) (int64, error) {
	if _, err := t.Rest(ctx); err != nil {
		return 0, err
	}
	return t.LiveBytes(ctx)
}
