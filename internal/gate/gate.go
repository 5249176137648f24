package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/app"
	"github.com/quorumgate/quorumgate/internal/phase"
	"github.com/quorumgate/quorumgate/internal/rehearse"
	"github.com/quorumgate/quorumgate/internal/results"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// Run is the target. A job that fails, or cannot run, does not keep the others from their turn.
func Run(ctx context.Context) error {
	p := &plan{}
	target := run.Target{Name: "gate", Scenarios: []string{"gate"}, Plan: p.draw, Timeout: run.LongTimeout}
	return scenario.OnFreshCluster(ctx, target, func(ctx context.Context, r *run.Run) error {
		var problems []error
		for _, share := range p.parts {
			part := r.Part(share.version, share.folder)
			for _, names := range batches(share.names) {
				r.Terminal.Say(fmt.Sprintf("-- %s: %s", share.folder, strings.Join(names, ", ")))
				if err := p.play(ctx, part, names); err != nil {
					problems = append(problems, fmt.Errorf("%s: %w", share.folder, err))
				}
				if ctx.Err() != nil {
					return errors.Join(problems...)
				}
				if r.Settings.Keep && names[0] != rehearse.AuditName && !passed(part, names) {
					return errors.Join(append(problems, errors.New("the gate stopped here, so that QG_KEEP keeps the cluster that did not pass"))...)
				}
			}
		}
		return errors.Join(problems...)
	})
}

func standsAlone(name string) bool {
	_, err := scenario.Select(name)
	return err != nil
}

// batches keeps the scenarios together, since they can share a cluster.
func batches(names []string) (all [][]string) {
	for i, name := range names {
		if i == 0 || standsAlone(name) || standsAlone(names[i-1]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], name)
	}
	return all
}

func (p *plan) play(ctx context.Context, r *run.Run, names []string) error {
	switch names[0] {
	case rehearse.AuditName:
		return rehearse.RecordAudit(r, p.definitions)
	case rehearse.RehearsalName:
		return rehearse.Play(ctx, r, r.Settings.Definitions, p.definitions)
	case phase.Scenario:
		return phase.Play(ctx, r)
	}
	for _, a := range r.Settings.Apps {
		if app.JobOf(a) == names[0] {
			return app.Play(ctx, r, a, p.definitions)
		}
	}
	scenarios, err := scenario.Select(strings.Join(names, ","))
	if err != nil {
		return err
	}
	return scenario.Play(ctx, r, scenarios)
}

func passed(r *run.Run, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		v, err := results.JudgeHistory(r.Results.History(name))
		return err != nil || v.Outcome != verdict.Pass && v.SkipReason == ""
	})
}
