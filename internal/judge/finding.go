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

func (l *ledger) exampleOf(e history.Event) verdict.Example {
	example := l.example(e.ID, e.Kind, e.Node, e.At)
	if e.Wire != nil {
		example.Connection = e.Client
	}
	return example
}

// firstSeen is an example by the first that is known of the message, once it was sent.
func (l *ledger) firstSeen(a *account) verdict.Example {
	if a.confirmed {
		return l.example(a.id, history.Confirm, a.node.Value(), a.at)
	}
	return l.example(a.id, history.Publish, a.node.Value(), a.at)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// damageWhere reports the messages that harmed accepts, queue by queue. It doubts the queues that are not drained.
func (l *ledger) damageWhere(harmed func(*queue, *account) bool, rule verdict.Rule, story, remedy string) (findings []verdict.Finding) {
	for _, q := range l.queues {
		var s sample
		for _, a := range q.accounts {
			if harmed(q, a) {
				s.add(l.firstSeen(a))
			}
		}
		findings = append(findings, s.damage(rule, q, count(s.total, "message")+" "+story, remedy)...)
	}
	return append(findings, l.undrained()...)
}
