// Package features finds out what a running broker's queue types do, by trying each thing and watching what happens.
package features

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
)

// probe tries one feature on a queue of the trial's type.
type probe func(context.Context, *trial) (Cell, error)

// turn says when a probe runs.
type turn int

const (
	// together probes run side by side.
	together turn = iota
	// alone probes weigh the brokers' memory, and so run one at a time.
	alone
	// crashing probes run side by side, and share one crash of the whole cluster.
	crashing
)

var probes = []struct {
	feature string
	try     probe
	turn    turn
}{
	{"non-durable", nonDurable, crashing},
	{"exclusive", exclusive, together},
	{"per-message persistence", perMessagePersistence, crashing},
	{"membership changes", membershipChanges, together},
	{"message TTL", messageTTL, together},
	{"queue TTL", queueTTL, together},
	{"length limit in messages", lengthLimit(broker.Table{"x-max-length": int64(limit)}), together},
	{"length limit in bytes", lengthLimit(broker.Table{"x-max-length-bytes": int64(limit * bodySize)}), together},
	{"overflow drop-head", overflow(dropHead), together},
	{"overflow reject-publish", overflow(rejectPublish), together},
	{"overflow reject-publish-dlx", overflow(rejectPublishDLX), together},
	{"lazy storage", lazyStorage, alone},
	{"message priority", messagePriority, together},
	{"consumer priority", consumerPriority, together},
	{"dead-lettering", deadLettering, together},
	{"policies", policies, together},
	{"poison handling", poisonHandling, together},
	{"global prefetch", globalPrefetch, together},
}

// Run is the target: it probes a fresh cluster, and prints and saves the table.
func Run(ctx context.Context) error {
	return scenario.OnFreshCluster(ctx, run.Target{Name: "features"}, func(ctx context.Context, r *run.Run) error {
		return scenario.Alone(ctx, r, r.Target.Name, cluster.SpecOf(r.Settings), func(c *cluster.Cluster, described history.Cluster) error {
			return survey(ctx, r, c, described)
		})
	})
}

func survey(ctx context.Context, r *run.Run, c *cluster.Cluster, described history.Cluster) (err error) {
	table := Table{Format: 1, Broker: described.Broker, Image: described.Image}
	if table.Types, err = typesOf(ctx, c); err != nil {
		return err
	}
	trials := table.plan(c)
	for _, step := range []struct {
		title string
		run   func(context.Context, []*trial) error
		turn  turn
	}{
		{"weigh what each type keeps in memory", oneByOne, alone},
		{"try each feature on each type", sideBySide, together},
		{"see what outlives a crash of every node", aroundACrash, crashing},
	} {
		if err := r.Terminal.Step(step.title, func() (string, error) { return "", step.run(ctx, trials[step.turn]) }); err != nil {
			return err
		}
	}
	r.Terminal.Say("")
	r.Terminal.Table(table.text())
	r.Terminal.Say("")
	return r.Results.SaveFeatures(table)
}

// typesOf tries a mirrored queue, to see whether the series has them.
func typesOf(ctx context.Context, c *cluster.Cluster) ([]cluster.QueueType, error) {
	_, err := cluster.Queue{Cluster: c, Name: queuePrefix + "mirrored", Shape: cluster.Shape{Type: cluster.Mirrored}}.Declare(ctx, c.Nodes[0])
	if _, ok := errors.AsType[cluster.UnsupportedError](err); ok {
		return []cluster.QueueType{cluster.Classic, cluster.Quorum}, nil
	}
	return []cluster.QueueType{cluster.Classic, cluster.Mirrored, cluster.Quorum}, err
}

// plan gives the table its empty cells, and returns the trials that fill them.
func (t *Table) plan(c *cluster.Cluster) map[turn][]*trial {
	trials := map[turn][]*trial{}
	for _, p := range probes {
		row := Row{p.feature, map[cluster.QueueType]*Cell{}}
		for _, kind := range t.Types {
			name := fmt.Sprintf("%s%s.%s", queuePrefix, kind, strings.ReplaceAll(p.feature, " ", "-"))
			row.Cells[kind] = &Cell{}
			trials[p.turn] = append(trials[p.turn], &trial{
				Queue: cluster.Queue{Cluster: c, Name: name, Shape: cluster.Shape{Type: kind}}, probe: p.try, cell: row.Cells[kind],
			})
		}
		t.Rows = append(t.Rows, row)
	}
	return trials
}

func oneByOne(ctx context.Context, trials []*trial) error {
	for one := range slices.Chunk(trials, 1) {
		if err := sideBySide(ctx, one); err != nil {
			return err
		}
	}
	return nil
}

func sideBySide(ctx context.Context, trials []*trial) error {
	return await.Each(ctx, trials, func(ctx context.Context, t *trial) error { return t.run(ctx) })
}

// aroundACrash lets each trial prepare, crashes every node, and then has each look at what is left.
func aroundACrash(ctx context.Context, trials []*trial) error {
	if err := sideBySide(ctx, trials); err != nil {
		return err
	}
	c := trials[0].Cluster
	if err := c.SaveMetadata(ctx); err != nil {
		return err
	}
	// Frozen first, so that no node outlives another and takes over from it.
	for _, harm := range []func(*cluster.Node, context.Context) error{(*cluster.Node).Pause, (*cluster.Node).Kill} {
		if err := await.Each(ctx, c.Nodes, func(ctx context.Context, node *cluster.Node) error { return harm(node, ctx) }); err != nil {
			return err
		}
	}
	if err := c.Restore(ctx); err != nil {
		return err
	}
	trials = slices.DeleteFunc(trials, func(t *trial) bool { return t.afterCrash == nil })
	for _, t := range trials {
		t.probe = t.afterCrash
	}
	return sideBySide(ctx, trials)
}
