package fault

import (
	"context"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
)

// Heal undoes every fault, and returns once all members of the queue are in step.
func Heal(ctx context.Context, queue cluster.Queue, log *history.Writer) error {
	if err := log.Record(history.Event{Kind: history.Heal, Queue: queue.Name}); err != nil {
		return err
	}
	if err := queue.Restore(ctx); err != nil {
		return err
	}
	now, err := queue.AwaitInStep(ctx)
	if err != nil {
		return err
	}
	return log.Record(history.Event{Kind: history.Healed, Queue: queue.Name, Raft: now.Raft()})
}
