// Package judge turns a history into a verdict. It does no I/O and reads no
// settings, so the same history always gets the same verdict.
package judge

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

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
	history.SentIsStored:            sentIsStored,
	history.DeliveredIsHandled:      deliveredIsHandled,
	history.OneEffectPerMessage:     oneEffectPerMessage,
	history.PoisonIsParked:          poisonIsParked,
	history.RoutedExactly:           routedExactly,
	history.PrefetchHolds:           prefetchHolds,
	history.RetriesBackOff:          retriesBackOff,
	history.ReplayIsFaithful:        replayIsFaithful,
	history.MetricsAgree:            metricsAgree,
	history.TopologyIsSound:         topologyIsSound,
	history.QueuesSurvive:           queuesSurvive,
}

// appGuarantees are the same promises, as far as a tap can see an application keep them.
var appGuarantees = map[history.Guarantee]check{
	history.SentIsStored:         harmBy(verdict.NeverResent),
	history.ConfirmedIsDelivered: harmBy(verdict.ConfirmedLost),
	history.DeliveredIsHandled:   harmBy(verdict.AutoAckLoss, verdict.StaleAck, verdict.EffectMissing),
	history.OneEffectPerMessage:  oneEffectInApp,
	history.ClientsReturn:        clientsReturn,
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
	history.EveryNodeUpgraded:  everyNodeUpgraded,
	history.LeaderStruck:       leaderStruck,
	history.PublishRefused:     publishRefused,
	history.ConfirmUnclear:     confirmUnclear,
	history.DeliveredTwice:     deliveredTwice,
	history.ConsumerCutOff:     consumerCutOff,
	history.SomeWorkFailed:     someWorkFailed,
	history.SomeParked:         someParked,
	history.TargetAway:         targetAway,
	history.RetriesSpanFault:   retriesSpanFault,
	history.ParkedReturn:       parkedReturn,
	history.PublishersBlocked:  publishersBlocked,
	history.UnsyncedGone:       unsyncedGone,
	history.AppExercised:       appExercised,
}

// History judges one history. Its only error is the first that events yields.
func History(header history.Header, events iter.Seq2[history.Event, error]) (verdict.Scenario, error) {
	books := openBooks(header)
	for event, err := range events {
		if err != nil {
			return verdict.Scenario{}, err
		}
		books.enter(event)
	}
	if len(header.Halves) == 0 {
		return books[0].judge(), nil
	}
	return compare(header, books), nil
}

func (l *ledger) judge() verdict.Scenario {
	l.countWork()
	checks := guarantees
	if l.app != nil {
		checks = appGuarantees
	}
	findings := slices.Concat(runChecks(l, checks, l.header.Guarantees), runChecks(l, proofs, l.header.Proofs), l.warnings)
	findings = asControl(l, findings)
	if unsound := soundness(l); unsound != nil {
		// Damage stands, but the other doubts only follow from this one.
		findings = slices.DeleteFunc(findings, isDoubt)
		findings = append(findings, unsound...)
	}
	return summarize(l, findings)
}

// Missing is the verdict on a scenario that left no history.
func Missing(job, reason string) verdict.Scenario {
	version, name := path.Split(job)
	l := newLedger(history.Header{Scenario: name, Run: history.Run{Version: strings.TrimSuffix(version, "/")}})
	return summarize(l, l.doubt("not-run", reason, "Remove the cause, and run it again."))
}

// runChecks drops what an earlier check has said already.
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
		earlier := findings
		for _, f := range run(l) {
			if !slices.ContainsFunc(earlier, func(said verdict.Finding) bool { return said.Rule == f.Rule && said.Message == f.Message }) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}
