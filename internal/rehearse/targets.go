// Package rehearse takes the user's definitions through the pipeline: as a model alone, or into a cluster under faults.
package rehearse

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// Audit is the target that judges a model of the file, with no Docker.
func Audit(ctx context.Context, path string) error {
	files, invalid := topology.Read(path)
	return run.Offline(ctx, run.Target{Name: "audit", Scenarios: []string{"audit"}, Invalid: invalid}, func(_ context.Context, r *run.Run) error {
		return recordModel(r, modelFor(r.Settings, files), history.TopologyIsSound)
	})
}

// Run is the target that loads the file into a cluster, and breaks that.
func Run(ctx context.Context, path string) error {
	files, invalid := topology.Read(path)
	target := run.Target{Name: "rehearse", Scenarios: []string{"rehearse"}, Timeout: run.LongTimeout, Invalid: invalid}
	return run.Do(ctx, target, func(ctx context.Context, r *run.Run) error {
		if model := modelFor(r.Settings, files); len(model.Queues) == 0 {
			return recordModel(r, model, history.QueuesSurvive)
		}
		if err := scenario.RefuseStanding(ctx, r); err != nil {
			return err
		}
		image, err := scenario.FindImage(ctx, r)
		if err != nil {
			return err
		}
		scenario.ClaimTemporary(r)
		err = await.Safely(func() error { return stage(ctx, r, image, path, files) })
		return errors.Join(err, run.Regardless(ctx, func(ctx context.Context) error { return scenario.SaveLogs(ctx, r, r.Target.Name, err != nil) }))
	})
}

func versionOf(s config.Settings) string { return string(cmp.Or(s.Version, config.DefaultVersion)) }

func modelFor(s config.Settings, files []topology.File) *topology.Model {
	return topology.Build(files, topology.Target{Version: versionOf(s), Nodes: s.Nodes})
}

func headerOf(r *run.Run, on history.Cluster, claims ...history.Guarantee) history.Header {
	return history.Header{
		Scenario: r.Target.Name, Run: r.Run, Started: time.Now().UTC(), Cluster: on,
		Guarantees: claims, Proofs: []history.Proof{}, Waivers: r.Settings.Waivers,
	}
}

// recordModel writes a history that holds nothing but the model.
func recordModel(r *run.Run, model *topology.Model, claim history.Guarantee) error {
	log, err := history.Create(r.Results.History(r.Target.Name), headerOf(r, history.Cluster{Broker: versionOf(r.Settings), Nodes: r.Settings.Nodes}, claim))
	if err != nil {
		return err
	}
	return log.End(log.RecordModel(model))
}

func stage(ctx context.Context, r *run.Run, image, path string, files []topology.File) error {
	c, described, err := scenario.Boot(ctx, r, cluster.SpecOf(r.Settings), image)
	if err != nil {
		return err
	}
	defer c.Close()
	whole := topology.Build(files, topology.Target{Version: described.Broker, Nodes: c.Size})
	header := headerOf(r, described, history.QueuesSurvive, history.NothingUnexpected)
	header.Repeat = r.Settings.RepeatCommand(r.Target.Name, path)
	p := &rehearsal{Run: r, cluster: c, whole: topology.NewRouter(whole), headers: map[string]topology.Object{}}
	p.model, header.Sample = sample(whole, p.whole)
	if p.log, err = history.Create(r.Results.History(r.Target.Name), header); err != nil {
		return err
	}
	err = run.Explain(ctx, await.Safely(func() error { return p.perform(ctx) }))
	return errors.Join(err, p.log.End(err))
}
