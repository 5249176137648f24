package phase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Status describes the cluster and its round, and lists what else of ours the engine has. It changes nothing.
func (s *Session) Status(ctx context.Context) error {
	stands, err := s.describeCluster(ctx)
	if err != nil {
		return err
	}
	clusters, err := s.Docker.Clusters(ctx)
	if stands {
		delete(clusters, s.Settings.Name)
	}
	if len(clusters) == 0 {
		return err
	}
	rows := [][]string{{"also on this engine", "age", "containers, networks, volumes", "to remove it"}}
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		p, remedy := clusters[name], s.Settings.CleanCommandFor(name)
		if p.Guarded {
			remedy = "a run is using it, and will remove it"
		}
		rows = append(rows, []string{name, time.Since(p.Since).Round(time.Second).String(), fmt.Sprintf("%d, %d, %d", p.Containers, p.Networks, p.Volumes), remedy})
	}
	s.Terminal.Say("")
	s.Terminal.Table(rows)
	return err
}

func (s *Session) describeCluster(ctx context.Context) (stands bool, _ error) {
	c, err := cluster.Find(ctx, s.Docker, s.Settings.Name)
	if err != nil {
		return false, err
	}
	if c == nil {
		s.Terminal.Say(fmt.Sprintf("No cluster %s stands. Next: `%s` for the whole check, or `%s` to go phase by phase.",
			s.Settings.Name, s.Settings.Command("verify"), s.Settings.Command("cluster")))
		return false, nil
	}
	defer c.Close()
	containers, err := c.Containers(ctx)
	if err != nil {
		return false, err
	}
	running, err := c.Running(ctx)
	if err != nil {
		return false, err
	}
	var unusable error
	s.round, unusable = s.roundOf(ctx, c)

	rows := [][]string{{"cluster", fmt.Sprintf("%s: %d nodes of %s, %s timing", c.Name, c.Size, c.Image, c.Timing)}}
	for _, node := range c.Nodes {
		text := fmt.Sprintf("%-8s amqp://%s  http://%s  %s", cmp.Or(containers[node.Name].State, "removed"), node.AMQP.Address, node.Management, node.Container)
		if node.Host() != "" {
			text += " on " + node.Host()
		}
		rows = append(rows, []string{string(node.Name), text})
	}
	round, next := s.describeRound(running), s.Settings.Command(s.nextTarget(c, running))
	if unusable != nil {
		round, next = "cannot go on: "+unusable.Error(), s.Settings.CleanCommand()
	}
	s.Terminal.Table(append(rows, [][]string{
		{"login", fmt.Sprintf("user %s, password %s", c.Login.User, c.Login.Password)},
		{"queue", describeQueue(ctx, cluster.Queue{Cluster: c, Name: queueName})},
		{"round", round},
		{"next", next},
	}...))
	return true, nil
}

func describeQueue(ctx context.Context, queue cluster.Queue) string {
	now, err := queue.Ask(ctx)
	switch {
	case errors.Is(err, cluster.ErrNoQueue):
		return queue.Name + " is not declared"
	case err != nil:
		return fmt.Sprintf("%s has no leader: %v", queue.Name, err)
	}
	return fmt.Sprintf("%s: leader %s, term %d, members up %s, holds %d messages", queue.Name, now.Leader, now.Term, quorum.Join(now.Up), now.Held)
}

func (s *Session) describeRound(running []*cluster.Node) string {
	stop := "no leader stopped since the last batch"
	if s.stopHolds(running) {
		stop = fmt.Sprintf("the leader %s was stopped", s.round.stopped)
	}
	return fmt.Sprintf("%d: batches %d, confirms %d, deliveries %d; %s", s.round.header.Round, s.round.batches, s.round.confirmed, s.round.deliveries, stop)
}

func (s *Session) nextTarget(c *cluster.Cluster, running []*cluster.Node) string {
	switch {
	case len(running) < quorum.Majority(c.Size):
		return "cluster"
	case s.round.batches == 0:
		return "publish"
	case !s.stopHolds(running):
		return "stopLeader"
	}
	return "recover"
}
