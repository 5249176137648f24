package phase

import (
	"context"
	"errors"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// EnsureBatch publishes unless the round has a confirmed batch.
func (s *Session) EnsureBatch(ctx context.Context) error {
	if s.round.batches > 0 {
		return nil
	}
	return s.Publish(ctx)
}

// Publish sends a batch, and returns once all of it is confirmed.
func (s *Session) Publish(ctx context.Context) error {
	if err := s.ensureQueue(ctx); err != nil {
		return err
	}
	count, first := s.Settings.Messages, s.round.sent+1
	id := func(i int) history.MessageID { return s.messageID(first + i) }
	return s.Terminal.Step(fmt.Sprintf("publish %d messages", count), func() (string, error) {
		if err := s.stage.Publish(ctx, count, id); err != nil {
			return "", err
		}
		s.round.sent, s.round.batches, s.round.stopped = s.round.sent+count, s.round.batches+1, ""
		return fmt.Sprintf("all confirmed, %s to %s", id(0), id(count-1)), s.stage.History.Record(history.Event{Kind: history.Batch, Queue: queueName})
	})
}

func (s *Session) ensureQueue(ctx context.Context) error {
	queue := s.stage.Queue
	return s.Terminal.Step("make sure of the quorum queue "+queueName, func() (string, error) {
		now, err := queue.AwaitLeader(ctx)
		if errors.Is(err, cluster.ErrNoQueue) {
			now, err = s.stage.Declare(ctx)
		}
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("members %s; %s leads in term %d", quorum.Join(now.Members), now.Leader, now.Term), queue.CheckMembers(now)
	})
}
