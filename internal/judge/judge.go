// Package judge turns a history into a verdict. It does no I/O and reads no
// settings, so the same history always gets the same verdict.
package judge

import (
	"fmt"
	"iter"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// check reads a finished ledger, and returns nothing if all is well.
type check func(*ledger) []verdict.Finding

var guarantees = map[history.Guarantee]check{
	history.ConfirmedIsDelivered:    confirmedIsDelivered,
	history.NothingUnexpected:       nothingUnexpected,
	history.MinorityConfirmsNothing: minorityConfirmsNothing,
	history.GapWithinBudget:         gapWithinBudget,
}

var proofs = map[history.Proof]check{
	history.LeaderReplaced:     leaderReplaced,
	history.DrainedBySurvivors: drainedBySurvivors,
	history.EveryFaultBit:      everyFaultBit,
	history.LeaderSpared:       leaderSpared,
	history.BareMajorityLeft:   bareMajorityLeft,
	history.MajorityLost:       majorityLost,
	history.NoNodeSpared:       noNodeSpared,
	history.WritesResume:       writesResume,
	history.StaysUnavailable:   staysUnavailable,
	history.HealConverges:      healConverges,
	history.ReturnedNodeServes: returnedNodeServes,
	history.EveryNodeRestarted: everyNodeRestarted,
}

// History judges one history. Its only error is the first that events yields.
func History(header history.Header, events iter.Seq2[history.Event, error]) (verdict.Scenario, error) {
	l := newLedger(header)
	for event, err := range events {
		if err != nil {
			return verdict.Scenario{}, err
		}
		l.enter(event)
	}
	findings := slices.Concat(runChecks(l, guarantees, header.Guarantees), runChecks(l, proofs, header.Proofs), l.warnings)
	findings = asControl(l, findings)
	if unsound := soundness(l); unsound != nil {
		// Damage stands, but the other doubts only follow from this one.
		findings = slices.DeleteFunc(findings, func(f verdict.Finding) bool { return f.Severity == verdict.Doubt })
		findings = append(findings, unsound...)
	}
	return summarize(l, findings), nil
}

// Missing is the verdict on a scenario that left no history.
func Missing(scenario, reason string) verdict.Scenario {
	l := newLedger(history.Header{Scenario: scenario})
	return summarize(l, l.doubt("not-run", reason, "Remove the cause, and run it again."))
}

func runChecks[Name ~string](l *ledger, known map[Name]check, names []Name) []verdict.Finding {
	var findings []verdict.Finding
	for _, name := range names {
		run, ok := known[name]
		if !ok {
			findings = append(findings, l.doubt("unknown-claim",
				fmt.Sprintf("the history claims %q, which this quorumgate cannot check", name),
				"Judge it with the release that recorded it.")...)
			continue
		}
		findings = append(findings, run(l)...)
	}
	return findings
}
