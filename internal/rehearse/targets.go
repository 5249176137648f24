// Package rehearse takes the user's definitions through the pipeline: as a model alone, or into a cluster under faults.
package rehearse

import (
	"cmp"
	"context"
	"errors"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// The names under which the two are judged.
const (
	AuditName     = "audit"
	RehearsalName = "rehearse"
)

// Audit is the target that judges a model of the file, with no Docker.
func Audit(ctx context.Context, path string) error {
	files, invalid := topology.Read(path)
	return run.Offline(ctx, run.Target{Name: AuditName, Scenarios: []string{AuditName}, Invalid: invalid}, func(_ context.Context, r *run.Run) error {
		return RecordAudit(r, files)
	})
}

// RecordAudit writes an audit's history.
func RecordAudit(r *run.Run, files []topology.File) error {
	return recordModel(r, AuditName, modelFor(r.Settings, files), history.TopologyIsSound)
}

// Run is the target that loads the file into a cluster, and breaks that.
func Run(ctx context.Context, path string) error {
	files, invalid := topology.Read(path)
	target := run.Target{Name: RehearsalName, Scenarios: []string{RehearsalName}, Timeout: run.LongTimeout, Invalid: invalid}
	return scenario.OnFreshCluster(ctx, target, func(ctx context.Context, r *run.Run) error { return Play(ctx, r, path, files) })
}

// Play rehearses files on a cluster of its own making. The run must have claimed that.
func Play(ctx context.Context, r *run.Run, path string, files []topology.File) error {
	if model := modelFor(r.Settings, files); len(model.Queues) == 0 {
		return recordModel(r, RehearsalName, model, history.QueuesSurvive)
	}
	return scenario.Alone(ctx, r, RehearsalName, cluster.SpecOf(r.Settings), func(c *cluster.Cluster, described history.Cluster) error {
		return stage(ctx, r, c, described, path, files)
	})
}

func versionOf(s config.Settings) string { return string(cmp.Or(s.Version, config.DefaultVersion)) }

func modelFor(s config.Settings, files []topology.File) *topology.Model {
	return topology.Build(files, topology.Target{Version: versionOf(s), Nodes: s.Nodes})
}

func headerOf(r *run.Run, name string, on history.Cluster, claims ...history.Guarantee) history.Header {
	h := r.Header(name, on)
	h.Guarantees, h.Waivers = claims, r.Settings.Waivers
	return h
}

// recordModel writes a history that holds nothing but the model.
func recordModel(r *run.Run, name string, model *topology.Model, claim history.Guarantee) error {
	log, err := history.Create(r.Results.History(name), headerOf(r, name, history.Cluster{Broker: versionOf(r.Settings), Nodes: r.Settings.Nodes}, claim))
	if err != nil {
		return err
	}
	return log.End(log.RecordModel(model))
}

func stage(ctx context.Context, r *run.Run, c *cluster.Cluster, described history.Cluster, path string, files []topology.File) (err error) {
	whole := topology.Build(files, topology.Target{Version: described.Broker, Nodes: c.Size})
	header := headerOf(r, RehearsalName, described, history.QueuesSurvive, history.NothingUnexpected)
	header.Repeat = r.Settings.RepeatCommand(RehearsalName, path)
	p := &rehearsal{Run: r, cluster: c, version: config.Version(described.Broker), whole: topology.NewRouter(whole), headers: map[string]topology.Object{}}
	p.model, header.Sample = sample(whole, p.whole, r.Settings.Waivers)
	if p.log, err = history.Create(r.Results.History(RehearsalName), header); err != nil {
		return err
	}
	err = run.Explain(ctx, await.Safely(func() error { return p.perform(ctx) }))
	return errors.Join(err, p.log.End(err))
}
