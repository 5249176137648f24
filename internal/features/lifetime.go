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
	if _, err := t.AwaitDeclared(ctx); err != nil {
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
	if t.Shape.OneMember = true; mirrored {
		t.Shape.Type = cluster.Classic // until the policy below
	}
	if err := t.declare(ctx, nil); err != nil {
		return Cell{}, err
	}
	if _, err := t.AwaitDeclared(ctx); err != nil {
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

const shortTTL = int64(500)

func messageTTL(ctx context.Context, t *trial) (Cell, error) {
	if err := t.declare(ctx, broker.Table{"x-message-ttl": shortTTL}); err != nil {
		return Cell{}, err
	}
	if err := t.store(ctx, t.message(1)); err != nil {
		return Cell{}, err
	}
	expired, err := t.comesToHold(ctx, t.Name, 0)
	return either(expired, "ignored"), err
}

func queueTTL(ctx context.Context, t *trial) (Cell, error) {
	// Long enough for a mirrored queue to be seen with its mirrors first.
	if err := t.declare(ctx, broker.Table{"x-expires": 8 * shortTTL}); err != nil {
		return Cell{}, err
	}
	if err := t.store(ctx, t.message(1)); err != nil {
		return Cell{}, err
	}
	gone, err := t.vanishes(ctx)
	return either(gone, "ignored"), err
}

// lazyStorage wants the bodies of a backlog kept out of memory, with x-queue-mode=lazy if they are not anyway.
func lazyStorage(ctx context.Context, t *trial) (Cell, error) {
	if lazy, err := t.keepsBodiesOnDisk(ctx, nil); lazy || err != nil {
		return yes("always"), err
	}
	lazy, err := t.keepsBodiesOnDisk(ctx, broker.Table{"x-queue-mode": "lazy"})
	if !lazy {
		return no("ignored"), err
	}
	return yes("with x-queue-mode=lazy"), err
}

func (t *trial) keepsBodiesOnDisk(ctx context.Context, arguments broker.Table) (bool, error) {
	const count, size = 64, 512 << 10
	if err := t.declare(ctx, arguments); err != nil {
		return false, err
	}
	before, err := t.weigh(ctx)
	if err != nil {
		return false, err
	}
	for _, m := range t.messages(count) {
		m.Body = make([]byte, size)
		if err := t.store(ctx, m); err != nil {
			return false, err
		}
	}
	after, err := t.weigh(ctx)
	if err != nil {
		return false, err
	}
	return after-before < count*size/2, t.Delete(ctx)
}

func (t *trial) weigh(ctx context.Context) (int64, error) {
	if _, err := t.Rest(ctx); err != nil {
		return 0, err
	}
	return t.LiveBytes(ctx)
}
