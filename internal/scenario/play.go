package scenario

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// play is one scenario in progress.
type play struct {
	Stage
	*traffic.Load
	note func(string)

	// blow is the last fault, and probed when it was complete.
	blow   fault.Blow
	probed time.Time
}

// header says what the judge is to ask of the scenario's history.
func (s Scenario) header(settings config.Settings) history.Header {
	h := history.Header{
		Scenario: s.Name, Started: time.Now().UTC(), Repeat: settings.RepeatCommand("scenario", s.Name),
		Guarantees: s.Holds, Proofs: append([]history.Proof{history.EveryFaultBit}, s.Shows...),
		Expects: s.Expects, Schedule: s.schedule,
	}
	budget := s.MaxGap
	if s.Expects == "" { // a control is broken on purpose, and owes the user's budget nothing
		budget = cmp.Or(budget, settings.MaxGap)
	}
	if budget > 0 {
		h.Guarantees, h.MaxGap = slices.Concat(s.Holds, []history.Guarantee{history.GapWithinBudget}), history.Offset(budget.Microseconds())
	}
	return h
}

// perform declares the queue, starts the traffic, and takes the scenario's steps.
func (p *play) perform(ctx context.Context, s Scenario) (err error) {
	if _, err := p.Declare(ctx); err != nil {
		return err
	}
	p.Load = traffic.StartLoad(ctx, p.Queue.Name, cluster.Endpoints(p.Queue.Nodes), p.History, s.Transient)
	defer func() { err = cmp.Or(err, p.Stop()) }()
	if err := p.Begin(ctx); err != nil {
		return err
	}
	err = p.take(ctx, s.Steps)
	if errors.Is(err, cluster.ErrNoQueue) {
		return errors.Join(err, p.noteVanishing(ctx))
	}
	return err
}

// noteVanishing records that the queue is gone, if a whole and healthy cluster still says so.
func (p *play) noteVanishing(ctx context.Context) error {
	if err := errors.Join(p.Stop(), p.Queue.AwaitJoined(ctx)); err != nil {
		return err
	}
	if _, err := p.Queue.Ask(ctx); !errors.Is(err, cluster.ErrNoQueue) {
		return nil
	}
	return p.History.Record(history.Event{Kind: history.Gone, Queue: p.Queue.Name, Reason: "the nodes no longer know the queue"})
}

func (p *play) take(ctx context.Context, steps []Step) error {
	for _, step := range steps {
		if err := step(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// Probe notes when the watch begins.
func (p *play) Probe() {
	p.probed = time.Now()
	p.Load.Probe()
}
