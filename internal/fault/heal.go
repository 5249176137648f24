package fault

import (
	"context"
	"errors"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Heal undoes every fault, and returns once all members of the queue are in step. It takes first what the cluster cannot undo by itself.
func Heal(ctx context.Context, s Scene, first ...func(context.Context) error) error {
	if err := s.record(history.Heal); err != nil {
		return err
	}
	for _, undo := range append(first, s.Queue.Revive) {
		if err := s.Company.once(ctx, undo); err != nil {
			return err
		}
	}
	if err := s.record(history.Restored); err != nil || s.Queue.Name == "" {
		return err
	}
	now, sync, err := s.Queue.AwaitInStep(ctx)
	if errors.Is(err, cluster.ErrNoQueue) && s.Queue.Shape.Transient {
		return nil // it went with its node, as it may
	}
	if err != nil {
		return err
	}
	return s.History.Record(history.Event{Kind: history.Healed, Queue: s.Queue.Name, Raft: now.Raft(), Sync: sync})
}

// Rejoin returns once the victims of a healed fault are full nodes again. If the
// metadata stayed split, it restarts them as an operator would, and records that.
func Rejoin(ctx context.Context, s Scene, victims []quorum.Node) error {
	if err := s.Queue.AwaitJoined(ctx); !errors.Is(err, cluster.ErrSplit) {
		return err
	}
	if err := s.History.Record(history.Event{Kind: history.Split, Queue: s.Queue.Name, Nodes: victims}); err != nil {
		return err
	}
	if err := s.each(ctx, victims, (*cluster.Node).Stop); err != nil {
		return err
	}
	if err := s.Queue.Restore(ctx); err != nil {
		return err
	}
	_, _, err := s.Queue.AwaitInStep(ctx)
	return err
}
