package phase

import (
	"context"
	"errors"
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
	if err := s.StopLeader(ctx); !errors.Is(err, cluster.ErrNoQueue) {
		return err
	}
	return nil // there is no leader to stop, and Recover will find the messages lost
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
		blow, err := stop.Inject(ctx, s.stage.Scene, nil)
		s.round.stopped, s.round.stop = blow.Before.Leader, s.Settings.Stop
		return blow.String(), err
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
		_, _, err := queue.AwaitInStep(ctx)
		return err
	}
	return s.Terminal.Step("bring back what is down", func() (string, error) {
		if err := fault.Heal(ctx, s.stage.Scene); err != nil {
			return "", err
		}
		return "every member is in step", queue.AwaitJoined(ctx)
	})
}
