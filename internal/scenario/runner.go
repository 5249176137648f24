package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/results"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// Run is the target: it plays the scenarios of a comma-separated list.
func Run(ctx context.Context, list string) error {
	scenarios, invalid := Select(list)
	target := run.Target{Name: "scenario", Scenarios: namesOf(scenarios), Timeout: run.LongTimeout, Invalid: invalid}
	if invalid != nil {
		target.Scenarios = []string{target.Name} // so that the verdict replaces an earlier pass
	}
	return run.Do(ctx, target, func(ctx context.Context, r *run.Run) error {
		if err := RefuseStanding(ctx, r); err != nil {
			return err
		}
		image, err := FindImage(ctx, r)
		if err != nil {
			return err
		}
		ClaimTemporary(r)
		return (&runner{Run: r, image: image}).playAll(ctx, scenarios)
	})
}

// runner plays scenarios one after another, on one cluster for as long as that is proven healthy.
type runner struct {
	*run.Run
	image string

	cluster   *cluster.Cluster
	described history.Cluster
	// reusable is the queue of the last scenario, if it passed and destroyed no node.
	reusable *cluster.Queue
}

var errNoPass = errors.New("no pass")

func (r *runner) playAll(ctx context.Context, scenarios []Scenario) error {
	defer r.closeCluster()
	for i, s := range scenarios {
		err := await.Safely(func() error {
			if err := r.readyCluster(ctx, cmp.Or(s.Nodes, r.Settings.Nodes)); err != nil {
				return err
			}
			return r.Terminal.Step(s.Name+": "+s.Proves, func() (string, error) { return "", r.play(ctx, s.drawn(r.Seed)) })
		})
		passed := err == nil
		if errors.Is(err, errNoPass) {
			err = context.Cause(ctx) // the others still get their turn
		}
		saved := run.Regardless(ctx, func(ctx context.Context) error { return SaveLogs(ctx, r.Run, s.Name, !passed) })
		if err := errors.Join(err, saved); err != nil {
			return err
		}
		if !passed && r.Settings.Keep && i < len(scenarios)-1 {
			return fmt.Errorf("the run stopped after %s, so that QG_KEEP keeps the cluster as that left it", s.Name)
		}
	}
	return nil
}

// readyCluster leaves a healthy cluster with no queue in it.
func (r *runner) readyCluster(ctx context.Context, size int) (err error) {
	last := r.reusable
	if r.reusable = nil; last != nil && last.Size == size {
		err := r.Terminal.Step("prove the cluster healthy", func() (string, error) {
			err := tidy(ctx, *last)
			if err != nil {
				r.Terminal.Note(err.Error())
			}
			return "every node has joined, with no alarm", err
		})
		if err == nil || ctx.Err() != nil {
			return err
		}
	}
	r.closeCluster()
	spec := cluster.SpecOf(r.Settings)
	spec.Size = size
	r.cluster, r.described, err = Boot(ctx, r.Run, spec, r.image)
	return err
}

func tidy(ctx context.Context, last cluster.Queue) error {
	if err := last.Restore(ctx); err != nil {
		return err
	}
	if _, _, err := last.AwaitInStep(ctx); err != nil {
		return err
	}
	if err := last.Delete(ctx); err != nil {
		return err
	}
	return last.CheckAlarms(ctx)
}

// play records one history. An error that cuts the scenario short goes into it, and so ends as errNoPass.
func (r *runner) play(ctx context.Context, s Scenario) error {
	header := s.header(r.Settings)
	header.Run, header.Cluster = r.Run.Run, r.described
	path := r.Results.History(s.Name)
	log, err := history.Create(path, header)
	if err != nil {
		return err
	}
	queue := cluster.Queue{Cluster: r.cluster, Name: "quorumgate." + s.Name, Shape: s.Queue}
	p := &play{Stage: NewStage(r.Run, s.Name, queue, log), note: r.Terminal.Note}
	if err := log.End(run.Explain(ctx, await.Safely(func() error { return p.perform(ctx, s) }))); err != nil {
		return err
	}
	v, err := results.JudgeHistory(path)
	switch {
	case err != nil:
		return err
	case v.Outcome != verdict.Pass:
		return errNoPass
	case p.blow.Kind != history.Destroy:
		r.reusable = &queue
	}
	return nil
}

func (r *runner) closeCluster() {
	if r.cluster != nil {
		r.cluster.Close()
	}
}
