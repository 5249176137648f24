package phase

import (
	"context"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/fault"
)

// EnsureStop stops the leader unless one was stopped after the round's last batch, and is still down.
func (s *Session) EnsureStop(ctx context.Context) error {
	running, err := s.stage.Queue.Running(ctx)
	if err != nil || s.stopHolds(running) {
		return err
	}
	return s.StopLeader(ctx)
}

func (s *Session) stopHolds(running []*cluster.Node) bool {
	return s.round.stopped != "" && !slices.Contains(cluster.Names(running), s.round.stopped)
}

// StopLeader stops whichever node leads, and proves that a survivor takes over.
func (s *Session) StopLeader(ctx context.Context) error {
	if err := s.bringInStep(ctx); err != nil {
		return err
	}
	stop := fault.Stop(fault.Leader)
	if s.Settings.Stop == config.Kill {
		stop = fault.Kill(fault.Leader)
	}
	return s.Terminal.Step(fmt.Sprintf("stop the leader (%s)", s.Settings.Stop), func() (string, error) {
		o, err := stop.Inject(ctx, s.stage.Queue, s.stage.History)
		s.round.stopped = o.Before.Leader
		return fmt.Sprintf("%s led in term %d, and is down; %s leads in term %d", o.Before.Leader, o.Before.Term, o.After.Leader, o.After.Term), err
	})
}

// bringInStep makes sure that one more stop does not cost the majority.
func (s *Session) bringInStep(ctx context.Context) error {
	queue := s.stage.Queue
	running, err := queue.Running(ctx)
	if err != nil {
		return err
	}
	if len(running) == queue.Size {
		_, err := queue.AwaitInStep(ctx)
		return err
	}
	return s.Terminal.Step("bring back what is down", func() (string, error) {
		return "every member is in step", fault.Heal(ctx, queue, s.stage.History)
	})
}
