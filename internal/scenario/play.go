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

// standingBacklog is more than the consumers of seven nodes can prefetch, so the brokers alone hold the rest.
const standingBacklog = 500

// play is one scenario in progress.
type play struct {
	Stage
	*traffic.Load
	note func(string)

	// blow is the last fault, and probed when it was complete.
	blow    fault.Blow
	probed  time.Time
	flowing bool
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
	defer func() { err = cmp.Or(err, p.end()) }()
	return p.take(ctx, slices.Concat([]Step{backlog(standingBacklog), trafficOn}, s.Steps))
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

func trafficOn(ctx context.Context, p *play) error {
	if err := p.Spread(ctx); err != nil {
		return err
	}
	p.flowing = true
	return p.History.Record(history.Event{Kind: history.TrafficOn, Queue: p.Queue.Name})
}

func (p *play) trafficOff() error {
	if !p.flowing {
		return nil
	}
	p.flowing = false
	return p.History.Record(history.Event{Kind: history.TrafficOff, Queue: p.Queue.Name})
}

// end stops the traffic at once, unless it has stopped.
func (p *play) end() error { return errors.Join(p.trafficOff(), p.Stop()) }
