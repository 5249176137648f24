package judge

import (
	"fmt"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// gaps measures the times in which live traffic got no confirm.
type gaps struct {
	trafficOn, measured, majorityLost bool
	trafficEnd                        history.Offset
	overall, withMajority             stopwatch
}

// stopwatch keeps its longest lap.
type stopwatch struct{ since, longest, longestSince history.Offset }

func (s *stopwatch) lap(at history.Offset, counts bool) {
	if counts && at-s.since > s.longest {
		s.longest, s.longestSince = at-s.since, s.since
	}
	s.since = at
}

// follow takes a confirm, the start or end of traffic, or the return of all nodes.
func (g *gaps) follow(e history.Event) {
	if e.Kind == history.Restored {
		if g.majorityLost {
			g.withMajority.since, g.majorityLost = e.At, false
		}
		return
	}
	g.overall.lap(e.At, g.trafficOn)
	g.withMajority.lap(e.At, g.trafficOn && !g.majorityLost)
	switch e.Kind {
	case history.TrafficOn:
		g.trafficOn = true
	case history.TrafficOff:
		g.measured, g.trafficOn, g.trafficEnd = g.trafficOn, false, e.At
	default:
	}
}

func (g *gaps) loseMajority(at history.Offset) {
	g.withMajority.lap(at, g.trafficOn && !g.majorityLost)
	g.majorityLost = true
}

func (g *gaps) summary() *verdict.Gap {
	if !g.measured {
		return nil
	}
	return &verdict.Gap{Longest: millis(g.overall.longest), WithMajority: millis(g.withMajority.longest)}
}

// gapWithinBudget holds if, while a majority was up, confirms never ceased for longer than the header allows.
func gapWithinBudget(l *ledger) []verdict.Finding {
	gap := l.gaps.withMajority
	switch {
	case l.header.MaxGap <= 0 || !l.gaps.measured:
		return l.doubt("gap-not-measured", "the history has no budget for the gap, or no live traffic from start to end", runAgain)
	case gap.longest <= l.header.MaxGap:
		return nil
	}
	message := fmt.Sprintf("nothing was confirmed for %s from %s, while a majority was up; the budget is %s",
		millis(gap.longest), l.header.Time(gap.longestSince).Format("15:04:05.000 MST"), l.header.MaxGap.Duration())
	for i := len(l.faults) - 1; i >= 0; i-- {
		if f := l.faults[i]; f.at <= gap.longestSince+gap.longest {
			message += fmt.Sprintf(". The latest fault was the %s", f)
			break
		}
	}
	return []verdict.Finding{{
		Rule: verdict.GapTooLong, Severity: verdict.Error, Subject: "scenario " + l.header.Scenario, Message: message,
		Remedy: "Have failures detected sooner, with net_ticktime and raft.adaptive_failure_detector.poll_interval in QG_CONF, or raise QG_MAX_GAP.",
	}}
}
