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
type stopwatch struct {
	since, longest, longestSince history.Offset
	// lapsed is the time in this lap for which the harness was not running, and firm the longest lap less such time.
	lapsed, firm history.Offset
}

func (s *stopwatch) lap(at history.Offset, counts bool) {
	if counts {
		s.firm = max(s.firm, at-s.since-s.lapsed)
		if at-s.since > s.longest {
			s.longest, s.longestSince = at-s.since, s.since
		}
	}
	s.since, s.lapsed = at, 0
}

// follow takes a confirm, or the start or end of traffic.
func (g *gaps) follow(e history.Event) {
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

func (g *gaps) regainMajority(at history.Offset) {
	if g.majorityLost {
		g.withMajority.lap(at, false)
		g.majorityLost = false
	}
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
	case gap.firm <= l.header.MaxGap:
		return l.doubt("gap-not-measured",
			fmt.Sprintf("a gap of %s is over the budget only with time in which quorumgate itself had no CPU", millis(gap.longest)), runAgain)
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
