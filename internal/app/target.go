// Package app takes a user's own application through the pipeline: it runs the commands behind a tap, and breaks their connections and nodes.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// JobOf is the name under which an application is judged.
func JobOf(a config.App) string {
	if a.Name == "" {
		return "app"
	}
	return "app-" + a.Name
}

// Run is the target. It takes a shell command, or the name of one of the apps in the settings.
func Run(ctx context.Context, command string) error {
	a, invalid := config.AppOf(command)
	var definitions []topology.File
	plan := func(r *run.Run) (err error) {
		meant := func(known config.App) bool { return known.Name == command || slices.Equal(known.Commands, a.Commands) }
		if i := slices.IndexFunc(r.Settings.Apps, meant); i >= 0 {
			a, r.Scenarios = r.Settings.Apps[i], []string{JobOf(r.Settings.Apps[i])}
		}
		if r.Settings.Definitions != "" {
			definitions, err = topology.Read(r.Settings.Definitions)
		}
		return err
	}
	target := run.Target{Name: "app", Scenarios: []string{JobOf(a)}, Plan: plan, Timeout: run.LongTimeout, Invalid: invalid}
	return scenario.OnFreshCluster(ctx, target, func(ctx context.Context, r *run.Run) error { return Play(ctx, r, a, definitions) })
}

// Play tries an application on a cluster of its own making. The run must have claimed that.
func Play(ctx context.Context, r *run.Run, a config.App, definitions []topology.File) error {
	spec := cluster.SpecOf(r.Settings)
	spec.QuickHeartbeat = true
	return scenario.Alone(ctx, r, JobOf(a), spec, func(c *cluster.Cluster, described history.Cluster) error {
		target := topology.Target{Version: described.Broker, Nodes: c.Size}
		model := topology.Build(definitions, target)
		if definitions != nil {
			if err := r.Terminal.Step("load "+r.Settings.Definitions, func() (string, error) { return "", load(ctx, c, model) }); err != nil {
				return err
			}
		}
		log, err := history.Create(r.Results.History(JobOf(a)), headerOf(r, a, described))
		if err != nil {
			return err
		}
		t := &trial{Run: r, app: a, cluster: c, log: log}
		defer t.showOutput()
		err = run.Explain(ctx, await.Safely(func() error { return t.perform(ctx, model, target) }))
		return errors.Join(err, log.End(err))
	})
}

// load wants all of the file, since the application would otherwise be tried on another topology than its own.
func load(ctx context.Context, c *cluster.Cluster, model *topology.Model) error {
	refused, err := c.Load(ctx, model)
	for _, remark := range slices.Concat(model.Remarks, refused) {
		if remark.Trouble == topology.Refused {
			return fmt.Errorf("this series refuses the %s: %s; `mage audit` lists all that it refuses", remark.Subject(remark.Of), remark.Text)
		}
	}
	return err
}

func headerOf(r *run.Run, a config.App, on history.Cluster) history.Header {
	h := r.Header(JobOf(a), on)
	h.App, h.Repeat = &history.App{Commands: a.Commands, Recover: history.Offset(a.Recover.Microseconds())}, r.Settings.RepeatCommand("app", a.Commands[0])
	h.Guarantees = []history.Guarantee{history.SentIsStored, history.ConfirmedIsDelivered, history.DeliveredIsHandled, history.ClientsReturn}
	h.Proofs = []history.Proof{history.AppExercised}
	if a.Name != "" {
		h.Repeat = r.Settings.RepeatCommand("app", a.Name)
	}
	if a.Effects != "" {
		h.Guarantees = append(h.Guarantees, history.OneEffectPerMessage)
	}
	return h
}
