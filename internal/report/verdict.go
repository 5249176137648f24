package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const shownExamples = 3

var styleOf = map[verdict.Outcome]style{verdict.Pass: green, verdict.Fail: red, verdict.Inconclusive: yellow}

// Verdict prints a run's verdict. It leaves out findings that only repeat
// cause, the run's own error, since Mage prints that last.
func (t *Terminal) Verdict(v verdict.Run, folder string, cause error) {
	for _, s := range v.Scenarios {
		if s.Broker == "" && len(v.Scenarios) > 1 && cause != nil {
			continue // it did not run, for the reason that comes last; the tally names it
		}
		t.scenario(s, cause)
	}
	for _, name := range v.Skipped {
		t.line("")
		t.line(t.paint(faint, "SKIPPED") + "  " + Printable(name+": "+v.SkipReasons[name]))
	}
	if len(v.Scenarios) > 1 || len(v.Skipped) > 0 {
		t.line("")
		t.headline(v.Outcome, tally(v))
	}
	for _, limit := range notProven(v) {
		t.line(indent + t.paint(faint, "does not prove "+limit))
	}
	where := "results in " + folder
	if v.Judged != "" {
		where = fmt.Sprintf("histories in %s; verdict in %s", v.Judged, folder)
	}
	t.detail(fmt.Sprintf("seed %d; %s", v.Seed, where))
}

func (t *Terminal) scenario(s verdict.Scenario, cause error) {
	t.line("")
	t.headline(s.Outcome, title(s))
	rows := table(s)
	if s.Halves != nil && s.Halves[0].Role != verdict.Variant {
		rows = stacked(rows)
	}
	for _, fact := range append(facts(s), aligned(rows)...) {
		t.detail(fact)
	}
	findings := slices.DeleteFunc(slices.Clone(s.Findings), func(f verdict.Finding) bool {
		inTable := f.Severity == verdict.Expected && s.Halves != nil
		return inTable || cause != nil && f.Message == cause.Error()
	})
	if s.Topology != nil {
		t.findingsByRule(findings)
	} else {
		for _, finding := range findings {
			t.finding(finding, s.Halves != nil || s.Commands != nil)
		}
	}
	if s.Outcome != verdict.Pass && s.Repeat != "" {
		t.detail("repeat it, and keep the cluster: " + s.Repeat)
	}
}

func (t *Terminal) detail(text string) { t.line(indent + Printable(text)) }

func (t *Terminal) headline(outcome verdict.Outcome, text string) {
	t.line(t.paint(styleOf[outcome], strings.ToUpper(string(outcome))) + "  " + Printable(text))
}

// tally names every scenario that did not pass.
func tally(v verdict.Run) string {
	names := map[verdict.Outcome][]string{}
	for _, s := range v.Scenarios {
		names[s.Outcome] = append(names[s.Outcome], s.Job())
	}
	text := fmt.Sprintf("%d of %d scenarios passed", len(names[verdict.Pass]), len(v.Scenarios))
	for _, outcome := range []verdict.Outcome{verdict.Fail, verdict.Inconclusive} {
		if names[outcome] != nil {
			text += fmt.Sprintf("; %s: %s", outcome, strings.Join(names[outcome], ", "))
		}
	}
	if v.Shard != "" {
		text += "; shard " + v.Shard
	}
	if len(v.Skipped) > 0 {
		text += "; skipped: " + strings.Join(v.Skipped, ", ")
	}
	return text
}

func title(s verdict.Scenario) string {
	if s.Broker == "" {
		return s.Job()
	}
	if s.Image == "" {
		return fmt.Sprintf("%s for RabbitMQ %s on %s", s.Name, s.Broker, quorum.Count(s.Nodes))
	}
	size := quorum.Count(s.Nodes)
	if s.Hosts > 1 {
		size += fmt.Sprintf(" on %d hosts", s.Hosts)
	}
	text := fmt.Sprintf("%s on RabbitMQ %s (%s), %s, %s timing", s.Name, s.Broker, s.Image, size, s.Timing)
	if s.OwnConf {
		text += " but for what QG_CONF sets"
	}
	return text
}

func facts(s verdict.Scenario) []string {
	if s.Topology != nil {
		return topologyFacts(s.Topology)
	}
	if s.Counts == (verdict.Counts{}) {
		return nil
	}
	var facts []string
	for i, command := range s.Commands {
		facts = append(facts, fmt.Sprintf("app%d: %s", i+1, command))
	}
	if s.Halves == nil {
		facts = append(facts, counts(s))
	}
	for _, m := range s.Measures {
		facts = append(facts, m.Name+": "+figure(m))
	}
	if s.Gap != nil {
		facts = append(facts, gap(s))
	}
	if to := s.UpgradedTo; to != nil {
		facts = append(facts, fmt.Sprintf("upgraded to RabbitMQ %s (%s)", to.Broker, to.Image))
	}
	if s.Schedule != nil {
		facts = append(facts, "schedule: "+strings.Join(s.Schedule, ", "))
	}
	for _, f := range s.Faults {
		facts = append(facts, fault(f))
	}
	if s.Drain != nil {
		facts = append(facts, fmt.Sprintf("drained: talked to %s; the leader was %s", s.Drain.TalkedTo, s.Drain.Leader))
	}
	return facts
}

// table compares halves, or lists the queues of a rehearsal. Its first row is its heading.
func table(s verdict.Scenario) [][]string {
	switch {
	case s.Halves != nil:
		return comparison(s.Halves)
	case s.Topology != nil && s.Topology.Rehearsed != nil:
		return fates(s.Topology.Rehearsed)
	}
	return nil
}

func gap(s verdict.Scenario) string {
	text := "longest time without a confirm: " + s.Gap.Longest.String()
	if s.Gap.WithMajority != s.Gap.Longest {
		text += fmt.Sprintf(" (%s while a majority was up)", s.Gap.WithMajority)
	}
	c := s.Counts
	return fmt.Sprintf("%s; %d redelivered, %d republished, %d out of order", text, c.Redelivered, c.Republished, c.OutOfOrder)
}

func fault(f verdict.Fault) string {
	text := fmt.Sprintf("%s of %s", f.Kind, strings.Join(f.Nodes, ", "))
	if f.Connections != nil && f.Kind != "kill" { // the tap's own
		text = fmt.Sprintf("%s of %s to %s", f.Kind, strings.Join(f.Connections, ", "), f.Node)
	}
	if f.InFlight > 0 {
		text += fmt.Sprintf(" with %d in flight", f.InFlight)
	}
	switch {
	case !f.Proven:
		return text + ": no effect was proven"
	case f.LeaderBefore == "": // it was aimed at no queue
	case f.LeaderAfter == "":
		text += ": the queue had no leader left"
	case f.TermAfter == f.TermBefore:
		text += fmt.Sprintf(": %s still led, in term %d", f.LeaderAfter, f.TermAfter)
	default:
		text += fmt.Sprintf(": leader %s -> %s, term %d -> %d", f.LeaderBefore, f.LeaderAfter, f.TermBefore, f.TermAfter)
	}
	if f.Election > 0 {
		text += " within " + f.Election.String()
	}
	if f.CatchUp > 0 {
		text += fmt.Sprintf("; in step %s after the heal began", f.CatchUp)
	}
	return text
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
		{"never stored", c.Unstored, false},
		{"parked", c.Parked, false},
		{"effects", c.Effects, false},
		{"doubled", c.Doubled, c.Effects > 0},
		{"unhandled", c.Unhandled, false},
	} {
		if count.always || count.value > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count.value, count.name))
		}
	}
	return strings.Join(parts, ", ")
}

func (t *Terminal) finding(f verdict.Finding, withSubject bool) {
	label := labelOf(f)
	if withSubject {
		label += " in " + f.Subject
	}
	t.line(indent + t.paint(colourOf(f), label+":") + " " + Printable(f.Message))
	for _, e := range f.Examples[:min(len(f.Examples), shownExamples)] {
		t.detail(fmt.Sprintf("  %q: %s by %s at %s", e.ID, e.Event, e.Node, e.Time.Format("15:04:05.000 MST")))
	}
	t.detail("  " + f.Remedy)
}

func colourOf(f verdict.Finding) style {
	switch f.Severity {
	case verdict.Error:
		return red
	case verdict.Waived:
		return faint
	default:
		return yellow
	}
}

func labelOf(f verdict.Finding) string {
	if f.Severity == verdict.Error || f.Severity == verdict.Doubt {
		return string(f.Rule)
	}
	return fmt.Sprintf("%s (%s)", f.Rule, f.Severity)
}

// notProven lists the limits of the scenarios that passed, each once, but for those that another of the same version has lifted.
func notProven(v verdict.Run) (limits []string) {
	for _, s := range v.Scenarios {
		for _, limit := range s.NotProven {
			lifts := func(other verdict.Scenario) bool {
				return other.Outcome == verdict.Pass && other.Version == s.Version && slices.Contains(other.Lifts, limit)
			}
			if s.Outcome == verdict.Pass && !slices.Contains(limits, limit) && !slices.ContainsFunc(v.Scenarios, lifts) {
				limits = append(limits, limit)
			}
		}
	}
	return limits
}
