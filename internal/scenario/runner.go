package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/results"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// Run is the target: it plays the scenarios of a comma-separated list.
func Run(ctx context.Context, list string) error {
	scenarios, invalid := Select(list)
	target := run.Target{Name: "scenario", Scenarios: Names(scenarios), Timeout: run.LongTimeout, Invalid: invalid}
	target.Plan = func(r *run.Run) error { return CheckSettings(scenarios, r.Settings) }
	if invalid != nil {
		target.Scenarios = []string{target.Name} // so that the verdict replaces an earlier pass
	}
	return OnFreshCluster(ctx, target, func(ctx context.Context, r *run.Run) error { return Play(ctx, r, scenarios) })
}

// Play plays scenarios on clusters of its own making. The run must have claimed those.
func Play(ctx context.Context, r *run.Run, scenarios []Scenario) (err error) {
	player := &runner{Run: r}
	if slices.ContainsFunc(scenarios, func(s Scenario) bool { return s.lack(r) == nil }) {
		if player.image, err = FindImage(ctx, r); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(scenarios, func(s Scenario) bool { return s.Upgrades }) {
		if player.origin, err = player.findOrigin(ctx); err != nil {
			return err
		}
	}
	return player.playAll(ctx, scenarios)
}

// runner plays scenarios one after another, on one cluster for as long as that is proven healthy.
type runner struct {
	*run.Run
	// origin is the image that an upgrade starts from.
	image, origin string

	spec      cluster.Spec
	cluster   *cluster.Cluster
	described history.Cluster
	// standing are the plays whose queues are still there.
	standing []*play
	// reusable is true if the last scenario passed, and destroyed no node.
	reusable bool
}

var errNoPass, errCannot = errors.New("no pass"), errors.New("it cannot be played")

func (r *runner) playAll(ctx context.Context, scenarios []Scenario) error {
	defer r.closeCluster()
	for i, s := range scenarios {
		err := await.Safely(func() error {
			if lack := s.lack(r.Run); lack != nil {
				return r.refuse(s, lack)
			}
			if err := r.readyCluster(ctx, s); err != nil {
				return err
			}
			return r.Terminal.Step(s.Name+": "+s.Proves, func() (string, error) { return "", r.play(ctx, s.drawn(r.Seed)) })
		})
		passed := err == nil
		if errors.Is(err, errNoPass) {
			err = context.Cause(ctx) // the others still get their turn
		}
		if errors.Is(err, errCannot) {
			continue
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

// refuse records a history that holds nothing but the reason.
func (r *runner) refuse(s Scenario, lack error) error {
	log, err := history.Create(r.Results.History(s.Name), s.header(r.Run, history.Cluster{}))
	if err != nil {
		return err
	}
	return cmp.Or(log.End(fmt.Errorf("%s cannot run here: %w", s.Name, lack)), errCannot)
}

// readyCluster leaves a healthy cluster with no queue in it.
func (r *runner) readyCluster(ctx context.Context, s Scenario) (err error) {
	spec, origin := cluster.SpecOf(r.Settings), r.image
	spec.Size, spec.OwnDisks = cmp.Or(s.Nodes, spec.Size), s.OwnDisks
	if s.Upgrades {
		origin, spec.Image.Version, r.reusable = r.origin, r.Settings.UpgradeFrom.Version, false
	}
	if r.reusable && r.spec == spec {
		r.reusable = false
		err := r.Terminal.Step("prove the cluster healthy", func() (string, error) {
			err := r.tidy(ctx)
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
	r.spec, r.standing, r.reusable = spec, nil, false
	r.cluster, r.described, err = Boot(ctx, r.Run, spec, origin)
	return err
}

func (r *runner) tidy(ctx context.Context) error {
	if err := r.cluster.Restore(ctx); err != nil {
		return err
	}
	if err := await.Each(ctx, r.standing, func(ctx context.Context, p *play) error { return p.demolish(ctx) }); err != nil {
		return err
	}
	r.standing = nil
	return r.cluster.CheckAlarms(ctx)
}

// play records one history. An error that cuts the scenario short goes into it, and so ends as errNoPass.
func (r *runner) play(ctx context.Context, s Scenario) error {
	if s.ExpectsFrom != "" && !config.Version(r.described.Broker).AtLeast(s.ExpectsFrom) {
		s.Expects = ""
	}
	path := r.Results.History(s.Name)
	log, err := history.Create(path, s.header(r.Run, r.described))
	if err != nil {
		return err
	}
	if err := log.End(run.Explain(ctx, await.Safely(func() error { return r.perform(ctx, s, log) }))); err != nil {
		return err
	}
	v, err := results.JudgeHistory(path)
	switch {
	case err != nil:
		return err
	case v.Outcome != verdict.Pass && v.SkipReason == "":
		return errNoPass
	}
	r.reusable = !s.Upgrades && !slices.ContainsFunc(r.standing, func(p *play) bool { return p.blow.Kind == history.Destroy })
	return nil
}

// perform plays act after act, each on a cluster with nothing else in it.
func (r *runner) perform(ctx context.Context, s Scenario, log *history.Writer) error {
	for _, halves := range s.acts() {
		if r.standing != nil {
			if err := r.tidy(ctx); err != nil {
				return err
			}
		}
		r.standing = r.cast(s, halves, log)
		var err error
		for _, p := range r.standing {
			if err == nil {
				err = p.build(ctx)
			}
		}
		if unsupported, ok := errors.AsType[cluster.UnsupportedError](err); ok {
			r.Terminal.Note("skipped: " + unsupported.Reason)
			err = r.standing[0].History.Record(history.Event{Kind: history.Skip, Reason: unsupported.Reason})
		} else if err == nil {
			err = await.Each(ctx, r.standing, func(ctx context.Context, p *play) error { return p.perform(ctx, s) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cast gives each half a stage with names of its own.
func (r *runner) cast(s Scenario, halves []Half, log *history.Writer) (plays []*play) {
	company := fault.NewCompany(len(halves))
	for i, half := range halves {
		queue := cluster.Queue{Cluster: r.cluster, Name: strings.TrimSuffix("quorumgate."+s.Name+"."+half.Name, ".")}
		p := &play{Stage: NewStage(r.Run, s.Name, queue, log.Half(half.Name)), setup: half.Setup, half: half.Name, image: r.image, note: r.Terminal.Note}
		p.Queue, p.Company = p.queue(Queue{Shape: half.Setup.Queue}), company
		p.hostSwitch = fault.HostSwitch{CutCommand: r.Settings.HostCut, RestoreCommand: r.Settings.HostRestore}
		if i > 0 {
			p.note = func(string) {} // they would all say the same
		}
		plays = append(plays, p)
	}
	return plays
}

func (r *runner) closeCluster() {
	if r.cluster != nil {
		r.cluster.Close()
	}
}
