package judge_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/judge"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const queue = "q"

// story is a history that a test writes and edits.
type story struct {
	header history.Header
	events []history.Event
}

func newStory() *story {
	return &story{header: history.Header{
		Scenario: "verify", Cluster: history.Cluster{Nodes: 3},
		Guarantees: []history.Guarantee{history.ConfirmedIsDelivered, history.NothingUnexpected},
		Proofs:     []history.Proof{history.LeaderReplaced, history.DrainedBySurvivors},
	}}
}

// failover is the shortest history of a verify that passes.
func failover() *story {
	return newStory().
		tell(sent("a")...).tell(sent("b")...).
		tell(inject(history.Stop, raft("mq1", 1), "mq1"), effect(raft("mq2", 2))).
		tell(read("a")...).tell(read("b")...).
		drain("mq2", "mq3")
}

// tell appends events, a millisecond apart.
func (s *story) tell(events ...history.Event) *story {
	for _, e := range events {
		s.wait(time.Millisecond, e)
	}
	return s
}

// wait appends an event after a pause.
func (s *story) wait(pause time.Duration, e history.Event) *story {
	e.Queue, e.At = cmp.Or(e.Queue, queue), history.Offset(pause.Microseconds())
	if len(s.events) > 0 {
		e.At += s.events[len(s.events)-1].At
	}
	s.events = append(s.events, e)
	return s
}

// drain ends the story with a proven drain, led by the first of up.
func (s *story) drain(up ...quorum.Node) *story {
	drained := history.Event{Kind: history.Drained, Node: up[len(up)-1], Raft: raft(up[0], 2), Drain: &history.Drain{Marker: "marker", Up: up}}
	return s.tell(sent("marker")...).tell(read("marker")...).tell(drained, history.Event{Kind: history.End})
}

func (s *story) index(kind history.Kind, id history.MessageID) int {
	return slices.IndexFunc(s.events, func(e history.Event) bool { return e.Kind == kind && e.ID == id })
}

// the returns the first event of a kind that concerns no message.
func (s *story) the(kind history.Kind) *history.Event { return &s.events[s.index(kind, "")] }

func (s *story) drop(kind history.Kind, id history.MessageID) *story {
	s.events = slices.DeleteFunc(s.events, func(e history.Event) bool { return e.Kind == kind && e.ID == id })
	return s
}

// before inserts events in front of the first of a kind that concerns no message.
func (s *story) before(kind history.Kind, events ...history.Event) *story {
	at := s.index(kind, "")
	for i := range events {
		events[i].Queue, events[i].At = cmp.Or(events[i].Queue, queue), s.events[at].At
	}
	s.events = slices.Insert(s.events, at, events...)
	return s
}

func (s *story) judge() verdict.Scenario {
	v, _ := judge.History(s.header, func(yield func(history.Event, error) bool) {
		for _, e := range s.events {
			if !yield(e, nil) {
				return
			}
		}
	})
	return v
}

func message(kind history.Kind, id history.MessageID) history.Event {
	return history.Event{Kind: kind, ID: id, Node: "mq2", Digest: history.DigestOf([]byte(id))}
}

func sent(id history.MessageID) []history.Event {
	return []history.Event{message(history.Publish, id), message(history.Confirm, id)}
}

func read(id history.MessageID) []history.Event {
	return []history.Event{message(history.Deliver, id), message(history.Ack, id)}
}

func resent(e history.Event) history.Event {
	e.Resend = 1
	return e
}

func raft(leader quorum.Node, term uint64) *history.Raft {
	return &history.Raft{Leader: leader, Term: term}
}

func inject(kind history.FaultKind, before *history.Raft, nodes ...quorum.Node) history.Event {
	return history.Event{Kind: history.Inject, Fault: &history.Fault{Kind: kind, Nodes: nodes}, Raft: before}
}

func effect(after *history.Raft) history.Event {
	return history.Event{Kind: history.Effect, Raft: after}
}

func rules(v verdict.Scenario) []verdict.Rule {
	var names []verdict.Rule
	for _, finding := range v.Findings {
		names = append(names, finding.Rule)
	}
	return names
}
