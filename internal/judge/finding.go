package judge

import (
	"fmt"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const (
	maxExamples = 20
	// runAgain is the remedy for a run that did not go as its scenario meant it to.
	runAgain = "Run it again, on a machine with time to spare. If it recurs, read the brokers' logs."
)

// sample counts the messages that a finding concerns, and keeps the first few.
type sample struct {
	total    int
	examples []verdict.Example
}

func (s *sample) add(example verdict.Example) {
	s.total++
	if len(s.examples) < maxExamples {
		s.examples = append(s.examples, example)
	}
}

// damage reports the sample as a broken guarantee, unless it is empty.
func (s *sample) damage(rule verdict.Rule, q *queue, message, remedy string) []verdict.Finding {
	if s.total == 0 {
		return nil
	}
	return []verdict.Finding{{
		Rule: rule, Severity: verdict.Error, Subject: "queue " + q.name,
		Message: message, Remedy: remedy, Examples: s.examples,
	}}
}

// doubt reports why the scenario proves nothing.
func (l *ledger) doubt(rule verdict.Rule, message, remedy string) []verdict.Finding {
	return []verdict.Finding{{
		Rule: rule, Severity: verdict.Doubt, Subject: "scenario " + l.header.Scenario,
		Message: message, Remedy: remedy,
	}}
}

// warning reports what the user should know, though it breaks no guarantee.
func warning(rule verdict.Rule, subject, message, remedy string) verdict.Finding {
	return verdict.Finding{Rule: rule, Severity: verdict.Warning, Subject: subject, Message: message, Remedy: remedy}
}

func (l *ledger) example(id history.MessageID, kind history.Kind, node quorum.Node, at history.Offset) verdict.Example {
	return verdict.Example{ID: string(id), Event: string(kind), Node: string(node), Time: l.header.Time(at)}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
