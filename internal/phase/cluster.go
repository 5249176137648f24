package phase

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/scenario"
)

var errNoHistory = errors.New("this folder does not hold its history: it was made from another folder, its state was deleted, or its maker was killed")

// Cluster makes the cluster, or brings back every node of the one that stands.
func (s *Session) Cluster(ctx context.Context) error {
	made, err := s.ensureCluster(ctx)
	if err != nil || made {
		return err
	}
	queue := s.stage.Queue
	return s.Terminal.Step("bring every node up", func() (string, error) {
		if s.round.stopped != "" {
			if err := s.stage.History.Record(history.Event{Kind: history.Heal, Queue: queueName}); err != nil {
				return "", err
			}
		}
		return quorum.Join(cluster.Names(queue.Nodes)) + " joined", queue.Restore(ctx)
	})
}

// EnsureCluster makes the cluster unless it stands. It never restarts a node.
func (s *Session) EnsureCluster(ctx context.Context) error {
	_, err := s.ensureCluster(ctx)
	return err
}

// DemandFresh refuses a cluster that stands, and has the one that this run makes removed when it ends.
func (s *Session) DemandFresh(ctx context.Context) error {
	s.temporary = true
	return scenario.RefuseStanding(ctx, s.Run)
}

// Clean removes the cluster and then its state, which is of use as long as any node is left.
func (s *Session) Clean(ctx context.Context) error {
	if err := scenario.Remove(ctx, s.Run); err != nil {
		return err
	}
	return removeState(livePath(s.Run))
}

func (s *Session) ensureCluster(ctx context.Context) (made bool, _ error) {
	standing, err := cluster.Find(ctx, s.Docker, s.Settings.Name)
	if err != nil {
		return false, err
	}
	if standing != nil {
		return false, s.adopt(ctx, standing)
	}
	return true, s.create(ctx)
}

func (s *Session) create(ctx context.Context) error {
	if abandoned, err := readRound(livePath(s.Run)); err == nil && abandoned.sent > 0 {
		s.Terminal.Say(fmt.Sprintf("The cluster of round %d was removed, so that round is dropped, and a new cluster starts.", abandoned.header.Round))
	}
	image, err := scenario.FindImage(ctx, s.Run)
	if err != nil {
		return err
	}
	s.claim()
	c, described, err := scenario.Boot(ctx, s.Run, cluster.SpecOf(s.Settings), image)
	if err != nil {
		return err
	}
	live, err := s.startRound(described, 1)
	if err != nil {
		return fmt.Errorf("saving the cluster's state: %w", err)
	}
	s.takeStage(c, live)
	return nil
}

// adopt resumes the round of a standing cluster, or refuses one that cannot be used as it is.
func (s *Session) adopt(ctx context.Context, c *cluster.Cluster) (err error) {
	if s.round, err = s.roundOf(ctx, c); err != nil {
		return fmt.Errorf("the cluster %s stands, but %w. It was left as it is: remove it with `%s`, or set QG_NAME to run beside it",
			c.Name, err, s.Settings.CleanCommand())
	}
	live, err := history.Append(livePath(s.Run), s.round.header)
	if err != nil {
		return fmt.Errorf("opening the cluster's state: %w", err)
	}
	s.takeStage(c, live)
	s.claim()
	s.Terminal.Say(fmt.Sprintf("The cluster %s stands: going on with round %d.", c.Name, s.round.header.Round))
	return nil
}

// roundOf returns the round of a cluster that is what the settings ask for.
func (s *Session) roundOf(ctx context.Context, c *cluster.Cluster) (round, error) {
	difference, err := c.Difference(ctx, cluster.SpecOf(s.Settings))
	if err != nil {
		return round{}, fmt.Errorf("cannot be inspected: %w", err)
	}
	if difference != "" {
		return round{}, errors.New(difference)
	}
	r, err := readRound(livePath(s.Run))
	switch release := config.Version(r.header.Cluster.Broker); {
	case errors.Is(err, fs.ErrNotExist), err == nil && r.header.Cluster.Incarnation != c.Incarnation:
		// Without it, the messages in the queue would look like a stranger's.
		return r, errNoHistory
	case err != nil:
		return r, fmt.Errorf("its history %s cannot be read: %w", livePath(s.Run), err)
	case !s.Settings.Version.Admits(release):
		return r, fmt.Errorf("it runs RabbitMQ %s, and QG_VERSION asks for %s", release, s.Settings.Version)
	}
	return r, nil
}
