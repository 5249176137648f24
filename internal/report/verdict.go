package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

const shownExamples = 3

var styleOf = map[verdict.Outcome]style{verdict.Pass: green, verdict.Fail: red, verdict.Inconclusive: yellow}

// Verdict prints a run's verdict. It leaves out findings that only repeat
// cause, the run's own error, since Mage prints that last.
func (t *Terminal) Verdict(v verdict.Run, folder string, cause error) {
	var notProven []string
	for _, s := range v.Scenarios {
		t.line("")
		t.line(t.paint(styleOf[s.Outcome], strings.ToUpper(string(s.Outcome))) + "  " + Printable(headline(s)))
		for _, fact := range facts(s) {
			t.detail(fact)
		}
		for _, finding := range s.Findings {
			if cause == nil || finding.Message != cause.Error() {
				t.finding(finding)
			}
		}
		if s.Outcome != verdict.Pass && s.Repeat != "" {
			t.detail("repeat it, and keep the cluster: " + s.Repeat)
		}
		for _, limit := range s.NotProven {
			if s.Outcome == verdict.Pass && !slices.Contains(notProven, limit) {
				notProven = append(notProven, limit)
			}
		}
	}
	for _, limit := range notProven {
		t.line(indent + t.paint(faint, "does not prove "+limit))
	}
	t.detail(fmt.Sprintf("seed %d; results in %s", v.Seed, folder))
}

func (t *Terminal) detail(text string) { t.line(indent + Printable(text)) }

func headline(s verdict.Scenario) string {
	if s.Broker == "" {
		return s.Name
	}
	return fmt.Sprintf("%s on RabbitMQ %s (%s), %d nodes, %s timing", s.Name, s.Broker, s.Image, s.Nodes, s.Timing)
}

func facts(s verdict.Scenario) []string {
	if s.Counts == (verdict.Counts{}) {
		return nil
	}
	facts := []string{counts(s)}
	for _, f := range s.Faults {
		effect := "no effect was proven"
		if f.LeaderAfter != "" {
			effect = fmt.Sprintf("leader %s -> %s, term %d -> %d", f.LeaderBefore, f.LeaderAfter, f.TermBefore, f.TermAfter)
		}
		facts = append(facts, fmt.Sprintf("%s of %s: %s", f.Kind, f.Node, effect))
	}
	if s.Drain != nil {
		facts = append(facts, fmt.Sprintf("drained: talked to %s; the leader was %s", s.Drain.TalkedTo, s.Drain.Leader))
	}
	return facts
}

func counts(s verdict.Scenario) string {
	c := s.Counts
	var parts []string
	for _, count := range []struct {
		name   string
		value  int
		always bool
	}{
		{"confirmed", c.Confirmed, true},
		{"refused", c.Refused, false},
		{"unknown", c.Unknown, false},
		{"delivered", c.Delivered, true},
		// Without a drain, a 0 here would claim what nobody knows.
		{"lost", c.Lost, s.Drain != nil},
		{"duplicated", c.Duplicated, true},
		{"unexpected", c.Unexpected, true},
	} {
		if count.always || count.value > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count.value, count.name))
		}
	}
	return strings.Join(parts, ", ")
}

func (t *Terminal) finding(f verdict.Finding) {
	colour := yellow
	if f.Severity == verdict.Error {
		colour = red
	}
	t.line(indent + t.paint(colour, string(f.Rule)+":") + " " + Printable(f.Message))
	for _, e := range f.Examples[:min(len(f.Examples), shownExamples)] {
		t.detail(fmt.Sprintf("  %q: %s by %s at %s", e.ID, e.Event, e.Node, e.Time.Format("15:04:05.000 MST")))
	}
	t.detail("  " + f.Remedy)
}
