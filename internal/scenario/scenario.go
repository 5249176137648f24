// Package scenario puts queues, traffic and faults together.
package scenario

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// Scenario is a set-up, what is done to it, and what must hold.
type Scenario struct {
	Name string
	// Proves is its line in the catalogue.
	Proves string

	// Nodes is zero for QG_NODES.
	Nodes int
	// Upgrades starts it on a cluster of QG_UPGRADE_FROM, which it uses up.
	Upgrades bool
	// OwnDisks gives each node a filesystem whose power can be cut.
	OwnDisks bool
	// Needs says why a run cannot play it, which is then inconclusive.
	Needs func(*run.Run) error
	Setup Setup
	// Halves replace Setup, and each takes all the steps. A mistake and its remedies
	// do so side by side, under the very same faults. Variants take turns.
	Halves []Half
	// Live scenarios begin once traffic flows on every node. The others send only what their steps do.
	Live  bool
	Steps []Step

	// Holds are the guarantees, and Shows what the run must show for a pass to mean anything.
	Holds []history.Guarantee
	Shows []history.Proof
	// Expects makes it a control: it passes only if this rule fires.
	Expects verdict.Rule
	// ExpectsFrom, if set, is the first series on which it does.
	ExpectsFrom config.Version
	// MaxGap is a budget of its own, in place of QG_MAX_GAP.
	MaxGap time.Duration
	// MaxAttempts and Delays are what poison and retries are held to.
	MaxAttempts int
	Delays      []time.Duration

	// Draw, if set, completes the scenario from the seed.
	Draw     func(Scenario, *rand.Rand) Scenario
	schedule []string
}

// Half is one of the set-ups that a scenario compares.
type Half struct {
	history.Half
	Setup Setup
}

// mistake is a half that must do the damage that rule names.
func mistake(name, setting string, rule verdict.Rule, setup Setup) Half {
	return Half{history.Half{Name: name, Role: verdict.Mistake, Setting: setting, Expects: rule}, setup}
}

// remedy is a half that must do none, and show that it was put to work.
func remedy(name, setting string, setup Setup, shows ...history.Proof) Half {
	return Half{history.Half{Name: name, Role: verdict.Remedy, Setting: setting, Proofs: shows}, setup}
}

func (s Scenario) lack(r *run.Run) error {
	if s.Needs == nil {
		return nil
	}
	return s.Needs(r)
}

func (s Scenario) drawn(seed uint64) Scenario {
	if s.Draw == nil {
		return s
	}
	return s.Draw(s, choices(seed, s.Name+" schedule"))
}

// acts groups the halves that play at the same time. A scenario with no halves has one with no name.
func (s Scenario) acts() [][]Half {
	switch {
	case s.Halves == nil:
		return [][]Half{{{Setup: s.Setup}}}
	case s.Halves[0].Role == verdict.Variant:
		return slices.Collect(slices.Chunk(s.Halves, 1))
	}
	return [][]Half{s.Halves}
}

// header says what the judge is to ask of the scenario's history.
func (s Scenario) header(r *run.Run, on history.Cluster) history.Header {
	h := r.Header(s.Name, on)
	h.Guarantees, h.Proofs, h.Repeat = s.Holds, append(h.Proofs, s.Shows...), r.Settings.RepeatCommand("scenario", s.Name)
	h.Expects, h.Schedule, h.MaxAttempts = s.Expects, s.schedule, s.MaxAttempts
	for _, half := range s.Halves {
		h.Halves = append(h.Halves, half.Half)
	}
	for _, delay := range s.Delays {
		h.Delays = append(h.Delays, history.Offset(delay.Microseconds()))
	}
	if !s.Live {
		return h
	}
	h.Proofs = slices.Insert(h.Proofs, 0, history.EveryFaultBit)
	budget := s.MaxGap
	if s.Expects == "" { // a control is broken on purpose, and owes the user's budget nothing
		budget = cmp.Or(budget, r.Settings.MaxGap)
	}
	if budget > 0 {
		h.Guarantees, h.MaxGap = slices.Concat(s.Holds, []history.Guarantee{history.GapWithinBudget}), history.Offset(budget.Microseconds())
	}
	return h
}
