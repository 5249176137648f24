// Package run is one invocation of a target: its settings, lock, signals,
// deadline, verdict, clean-up and exit status.
package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/exit"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/lock"
	"github.com/quorumgate/quorumgate/internal/report"
	"github.com/quorumgate/quorumgate/internal/results"
)

const (
	defaultTimeout = 15 * time.Minute
	// LongTimeout is the default of targets that run one check after another.
	LongTimeout = 2 * time.Hour
	// mageGrace is kept back from the deadline of `mage -t`, which ends the process with no warning.
	mageGrace = 10 * time.Second
)

// Target says what kind of run a target needs.
type Target struct {
	Name string
	// Scenarios are those that it gives a verdict on, if it gives one.
	Scenarios []string
	// Plan, if set, works out from the settings what the run is to do, in place of Scenarios.
	Plan func(*Run) error
	// ReadOnly targets take no lock, and so can look at a run in progress.
	ReadOnly bool
	// MakesDo is true if it goes on without the hosts that do not answer.
	MakesDo bool
	// Timeout replaces the usual default of QG_TIMEOUT.
	Timeout time.Duration
	// Invalid is what is wrong with its arguments. It ends the run as an invalid setting does.
	Invalid error
}

// Run is what a target's work is given.
type Run struct {
	history.Run
	Target   Target
	Settings config.Settings
	Terminal *report.Terminal
	Docker   *engine.Fleet
	Results  results.Folder

	claim     *Claim
	unguarded bool
}

// turn makes the targets of one process wait for each other, as under mg.Deps(Cluster, Publish).
var turn sync.Mutex

// Do runs a target's work, and all that must come before and after it. Its
// error carries the exit status.
func Do(ctx context.Context, target Target, work func(context.Context, *Run) error) error {
	turn.Lock()
	defer turn.Unlock()
	r, invalid := begin(target)
	if invalid != nil {
		return r.conclude(ctx, exit.With(exit.Invalid, invalid))
	}
	ctx, signals := catchSignals(ctx)
	defer signals.release()
	docker, err := engine.Connect(ctx, r.Settings.Hosts...)
	if err != nil {
		return r.conclude(ctx, cmp.Or(context.Cause(ctx), err))
	}
	defer docker.Close()
	signals.displaceMage()
	r.Docker = docker
	if err := r.checkFleet(ctx); err != nil {
		return r.conclude(ctx, Explain(ctx, err))
	}
	for i := 0; i < len(docker.Engines) && !target.ReadOnly; i++ {
		held, err := lock.Try(docker.Engines[i].ID + " cluster " + r.Settings.Name)
		if errors.Is(err, lock.ErrHeld) {
			return fmt.Errorf("another run is using the cluster %s: wait for it to end, or set QG_NAME to run beside it", r.Settings.Name)
		}
		if err != nil {
			return r.conclude(ctx, err)
		}
		defer held.Close()
	}
	if r.givesVerdict() {
		occupied, err := r.Results.Occupy(ctx)
		if err != nil {
			return r.conclude(ctx, Explain(ctx, err))
		}
		defer occupied.Close()
	}
	if err := r.conclude(ctx, r.attempt(ctx, work)); err != nil {
		return err
	}
	return context.Cause(ctx) // a signal during the clean-up still counts
}

func (r *Run) checkFleet(ctx context.Context) error {
	if !r.Target.MakesDo {
		return r.Docker.Check(ctx)
	}
	if err := r.Docker.Unreachable(); err != nil {
		r.Terminal.Warn(err.Error())
	}
	return nil
}

// begin returns a run that can report, even if the settings are invalid.
func begin(target Target) (*Run, error) {
	settings, err := config.Load()
	r := &Run{
		Run:    history.Run{ID: strings.ToLower(rand.Text()[:12]), Started: time.Now().UTC(), Seed: settings.Seed, Scenarios: target.Scenarios},
		Target: target, Settings: settings, Terminal: report.NewTerminal(os.Stdout), Results: results.Folder(settings.Out),
	}
	for _, warning := range settings.Warnings {
		report.NewTerminal(os.Stderr).Warn(warning)
	}
	if err == nil && target.Plan != nil {
		err = target.Plan(r)
	}
	return r, errors.Join(target.Invalid, err)
}

// Header begins that of a scenario which starts now.
func (r *Run) Header(scenario string, on history.Cluster) history.Header {
	return history.Header{Scenario: scenario, Run: r.Run, Started: time.Now().UTC(), Cluster: on, Proofs: []history.Proof{}}
}

// Part is the run as the jobs of one of a gate's versions see it. Its claims are its own, and have no effect.
func (r *Run) Part(version config.Version, folder string) *Run {
	part := *r
	part.Version, part.Settings, part.Results = folder, r.Settings.ForVersion(version), results.Folder(r.Results.Dir(folder))
	return &part
}

func (r *Run) givesVerdict() bool { return len(r.Scenarios) > 0 }

// attempt does the work within its deadline.
func (r *Run) attempt(ctx context.Context, work func(context.Context, *Run) error) error {
	if r.givesVerdict() {
		if err := r.Results.Begin(r.Run); err != nil {
			return err
		}
	}
	timeout, origin := cmp.Or(r.Settings.Timeout, r.Target.Timeout, defaultTimeout), "QG_TIMEOUT"
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline)
		if usable := max(left-mageGrace, left/2); usable < timeout {
			timeout, origin = usable.Round(time.Millisecond), "the caller's, less time to clean up"
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the deadline of %s (%s) passed", timeout, origin))
	defer cancel()

	err := context.Cause(ctx)
	if err == nil {
		err = await.Safely(func() error { return work(ctx, r) })
	}
	return cmp.Or(Explain(ctx, err), context.Cause(ctx))
}

// Explain puts the reason why ctx ended in front of an error that does not give it.
func Explain(ctx context.Context, err error) error {
	// Mage flattens a dependency's error to text, so errors.Is cannot tell.
	if cause := context.Cause(ctx); err != nil && cause != nil && !strings.Contains(err.Error(), cause.Error()) {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
}
