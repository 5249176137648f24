// Package targets holds quorumgate's Mage targets. Any magefile can list them
// with //mage:import, or name them in mg.Deps.
package targets

import (
	"context"
	"fmt"

	"github.com/magefile/mage/mg"

	"github.com/quorumgate/quorumgate/internal/app"
	"github.com/quorumgate/quorumgate/internal/features"
	"github.com/quorumgate/quorumgate/internal/gate"
	"github.com/quorumgate/quorumgate/internal/phase"
	"github.com/quorumgate/quorumgate/internal/rehearse"
	"github.com/quorumgate/quorumgate/internal/release"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
)

// Verify proves on a fresh cluster that stopping the queue's leader loses nothing, and cleans up.
// It runs cluster, publish, stopLeader and recover, and then clean, whatever happened.
// It refuses a cluster that is already standing under its name.
func Verify(ctx context.Context) error {
	return phase.Do(ctx, run.Target{Name: "verify", Scenarios: []string{phase.Scenario}}, func(ctx context.Context, s *phase.Session) error {
		mg.SerialCtxDeps(ctx, mg.F(demandFresh, s.ID), mg.F(ensureStop, s.ID))
		return s.Recover(ctx)
	})
}

// Gate runs all that quorumgate.yaml asks of a release, and gives one verdict.
// That is its versions times its scenarios, its apps, and an audit and a rehearsal of QG_DEFINITIONS. QG_SHARD=2/4 runs a share.
func Gate(ctx context.Context) error { return gate.Run(ctx) }

// Cluster (phase 1) starts the brokers and leaves them standing.
// On a cluster that stands already, it starts the nodes that are down.
func Cluster(ctx context.Context) error {
	return phase.Do(ctx, run.Target{Name: "cluster"}, func(ctx context.Context, s *phase.Session) error {
		return s.Cluster(ctx)
	})
}

// Publish (phase 2) sends QG_MESSAGES confirmed messages to a quorum queue.
// It starts the cluster and declares the queue if they are missing.
func Publish(ctx context.Context) error {
	return phase.Do(ctx, run.Target{Name: "publish"}, func(ctx context.Context, s *phase.Session) error {
		mg.SerialCtxDeps(ctx, mg.F(ensureCluster, s.ID))
		return s.Publish(ctx)
	})
}

// StopLeader (phase 3) stops the queue's leader and proves that a survivor takes over.
// It publishes first if the round has no batch, and brings back any node that is down.
func StopLeader(ctx context.Context) error {
	return phase.Do(ctx, run.Target{Name: "stopLeader"}, func(ctx context.Context, s *phase.Session) error {
		mg.SerialCtxDeps(ctx, mg.F(ensureBatch, s.ID))
		return s.StopLeader(ctx)
	})
}

// Recover (phase 4) reads every confirmed message from a survivor and gives the verdict.
// It runs the earlier phases that the round lacks. A pass closes the round.
func Recover(ctx context.Context) error {
	return phase.Do(ctx, run.Target{Name: "recover", Scenarios: []string{phase.Scenario}}, func(ctx context.Context, s *phase.Session) error {
		mg.SerialCtxDeps(ctx, mg.F(ensureStop, s.ID))
		return s.Recover(ctx)
	})
}

// Clean removes the cluster's containers, networks, volumes and state.
// It finds them by label, and leaves the results alone.
func Clean(ctx context.Context) error {
	return phase.Do(ctx, run.Target{Name: "clean", MakesDo: true}, func(ctx context.Context, s *phase.Session) error {
		return run.Regardless(ctx, s.Clean)
	})
}

// Status shows the nodes, their login, the leader, the round so far and what to run next.
// It also lists other clusters on this engine.
func Status(ctx context.Context) error {
	return phase.Do(ctx, run.Target{Name: "status", ReadOnly: true, MakesDo: true}, func(ctx context.Context, s *phase.Session) error {
		return s.Status(ctx)
	})
}

// Scenarios lists the scenarios and their groups, and what each proves.
func Scenarios() { scenario.List() }

// Scenario <names> plays each scenario or group in a comma-separated list.
// It refuses a cluster that is already standing under its name, and cleans up.
func Scenario(ctx context.Context, names string) error { return scenario.Run(ctx, names) }

// Features tries each feature on each type of queue, and prints what the running series did.
func Features(ctx context.Context) error { return features.Run(ctx) }

// Audit <file> finds where a RabbitMQ definitions file, or a folder of them, would lose messages, with no Docker.
func Audit(ctx context.Context, file string) error { return rehearse.Audit(ctx, file) }

// Rehearse <file> loads a definitions file into a cluster, kills each node and then all, and reports on every queue.
// It never loads the file's users, shovels or federation links.
func Rehearse(ctx context.Context, file string) error { return rehearse.Run(ctx, file) }

// App <command> judges whether your own application loses messages when its connections and nodes fail.
// It runs a shell command with AMQP_URL and AMQP_URLS set, or else the app of that name in quorumgate.yaml.
func App(ctx context.Context, command string) error { return app.Run(ctx, command) }

// Judge <dir> gives the verdict again from the histories saved in a results folder, with no Docker.
// It merges a folder of several, such as the shards of a gate.
func Judge(dir string) error { return run.Judge(dir) }

// Results prints the path of the results folder, for scripts.
func Results() error { return run.PrintResultsFolder() }

// Version prints which build of quorumgate this is.
func Version() { fmt.Println(release.Version()) }
