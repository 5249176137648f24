package judge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// edit is one change to a history that passes, and the rule that must notice.
type edit struct {
	name   string
	change func(*story)
	rule   verdict.Rule
}

func checkEdits(t *testing.T, passing func() *story, want verdict.Outcome, edits []edit) {
	t.Helper()
	if v := passing().judge(); v.Outcome != verdict.Pass {
		t.Fatalf("the history does not pass before any edit: %+v", v.Findings)
	}
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			s := passing()
			e.change(s)
			v := s.judge()
			if v.Outcome != want || e.rule != "" && !slices.Contains(rules(v), e.rule) {
				t.Errorf("got %s by %v, want %s by %q", v.Outcome, rules(v), want, e.rule)
			}
			if want != verdict.Fail && v.Counts.Lost > 0 {
				t.Errorf("%d are counted as lost, without proof", v.Counts.Lost)
			}
			for _, f := range v.Findings {
				if f.Message == "" || f.Remedy == "" || f.Subject == "" {
					t.Errorf("the finding does not explain itself: %+v", f)
				}
			}
		})
	}
}

func TestDamageFails(t *testing.T) {
	checkEdits(t, failover, verdict.Fail, []edit{
		{"a confirmed message never arrives", func(s *story) { s.drop(history.Deliver, "a") }, "confirmed-lost"},
		{"a stranger arrives", func(s *story) { s.before(history.Drained, message(history.Deliver, "x")) }, "never-published"},
		{"a message has no id", func(s *story) { s.before(history.Drained, message(history.Deliver, "")) }, "never-published"},
		{"a body changes", func(s *story) { s.events[s.index(history.Deliver, "a")].Digest++ }, "body-changed"},
		{"only a changed body arrives", func(s *story) { s.events[s.index(history.Deliver, "a")].Digest++ }, "confirmed-lost"},
		{"a message arrives in another queue", func(s *story) { s.events[s.index(history.Deliver, "a")].Queue = "other" }, "confirmed-lost"},
		{"the queue is gone", func(s *story) {
			*s.drop(history.Deliver, "a").the(history.Drained) = history.Event{Kind: history.Gone, Queue: queue}
		}, "confirmed-lost"},
		{"the run is cut off after a loss", func(s *story) { s.drop(history.Deliver, "a").drop(history.End, "") }, "confirmed-lost"},
		{"a lost message is put back by hand", func(s *story) {
			s.drop(history.Deliver, "a").drop(history.End, "").tell(read("a")...).drain("mq2", "mq3")
		}, "confirmed-lost"},
	})
}

func TestAQueueThatIsNotProvenDrainedLosesNothing(t *testing.T) {
	missing := func(flaw func(*story)) func(*story) {
		return func(s *story) { flaw(s.drop(history.Deliver, "a")) }
	}
	drain := func(s *story) *history.Drain { return s.the(history.Drained).Drain }
	checkEdits(t, failover, verdict.Inconclusive, []edit{
		{"no drain", missing(func(s *story) { s.drop(history.Drained, "") }), "not-drained"},
		{"no majority", missing(func(s *story) { drain(s).Up = []quorum.Node{"mq2"} }), "not-drained"},
		{"one member counted twice", missing(func(s *story) { drain(s).Up = []quorum.Node{"mq2", "mq2"} }), "not-drained"},
		{"two of five", missing(func(s *story) { s.header.Cluster.Nodes = 5 }), "not-drained"},
		{"no leader", missing(func(s *story) { s.the(history.Drained).Raft = nil }), "not-drained"},
		{"another consumer", missing(func(s *story) { drain(s).Consumers = 1 }), "not-drained"},
		{"a message is held", missing(func(s *story) { drain(s).Held = 1 }), "not-drained"},
		{"the marker does not arrive", missing(func(s *story) { s.drop(history.Deliver, "marker") }), "not-drained"},
		{"the marker is not confirmed", missing(func(s *story) { s.drop(history.Confirm, "marker") }), "not-drained"},
		{"the marker is not last", missing(func(s *story) { s.before(history.Drained, sent("c")...) }), "not-drained"},
		{"a publish follows the drain", func(s *story) { s.before(history.End, sent("c")...) }, "not-drained"},
	})
}

func TestWhatIsNotProvenIsNoPass(t *testing.T) {
	checkEdits(t, failover, verdict.Inconclusive, []edit{
		{"no events", func(s *story) { s.events = nil }, "history-cut-off"},
		{"no end", func(s *story) { s.drop(history.End, "") }, "history-cut-off"},
		{"only an end", func(s *story) { s.events = s.events[len(s.events)-1:] }, "nothing-confirmed"},
		{"the run was interrupted", func(s *story) { s.the(history.End).Reason = "interrupted" }, "run-aborted"},
		{"no guarantee", func(s *story) { s.header.Guarantees = nil }, "history-inconsistent"},
		{"a guarantee from the future", func(s *story) { s.header.Guarantees[1] = "exactly-once" }, "unknown-claim"},
		{"a confirm without a publish", func(s *story) { s.before(history.Drained, message(history.Confirm, "x")) }, "history-inconsistent"},
		{"an event after the end", func(s *story) { s.tell(message(history.Ack, "a")) }, "history-inconsistent"},
		{"no fault", func(s *story) { s.drop(history.Inject, "").drop(history.Effect, "") }, "no-failover"},
		{"no effect", func(s *story) { s.drop(history.Effect, "") }, "no-failover"},
		{"a follower is stopped", func(s *story) { s.the(history.Inject).Raft.Leader = "mq3" }, "no-failover"},
		{"the term does not rise", func(s *story) { s.the(history.Effect).Raft.Term = 1 }, "no-failover"},
		{"the victim leads again", func(s *story) { s.the(history.Effect).Raft.Leader = "mq1" }, "no-failover"},
		{"nothing is at stake", func(s *story) { s.before(history.Inject, slices.Concat(read("a"), read("b"))...) }, "no-failover"},
		{"the victim is healed first", func(s *story) { s.before(history.Drained, history.Event{Kind: history.Heal}) }, "fault-not-in-force"},
		{"the victim is back", func(s *story) { s.the(history.Drained).Drain.Up = []quorum.Node{"mq1", "mq2"} }, "fault-not-in-force"},
	})
}

func TestWhatAtLeastOnceAllowsIsCountedAndPasses(t *testing.T) {
	publish, deliver := message(history.Publish, "c"), message(history.Deliver, "c")
	refuse, confirm := message(history.Refuse, "c"), message(history.Confirm, "c")
	for name, test := range map[string]struct {
		events []history.Event
		want   verdict.Counts
	}{
		"nothing more":            {nil, verdict.Counts{Confirmed: 3, Delivered: 3}},
		"unknown, never arrives":  {[]history.Event{publish}, verdict.Counts{Confirmed: 3, Delivered: 3, Unknown: 1}},
		"unknown, arrives":        {[]history.Event{publish, deliver}, verdict.Counts{Confirmed: 3, Delivered: 4, Unknown: 1}},
		"refused, never arrives":  {[]history.Event{publish, refuse}, verdict.Counts{Confirmed: 3, Delivered: 3, Refused: 1}},
		"refused, arrives":        {[]history.Event{publish, refuse, deliver}, verdict.Counts{Confirmed: 3, Delivered: 4, Refused: 1, RefusedDelivered: 1}},
		"delivered, then confirm": {[]history.Event{publish, deliver, confirm}, verdict.Counts{Confirmed: 4, Delivered: 4}},
		"redelivered after its ack": {
			slices.Concat(sent("c"), read("c"), read("c")),
			verdict.Counts{Confirmed: 4, Delivered: 4, Duplicated: 1, Redelivered: 1},
		},
		"republished": {
			[]history.Event{publish, resent(publish), resent(confirm), deliver, resent(deliver)},
			verdict.Counts{Confirmed: 4, Unknown: 1, Delivered: 4, Duplicated: 1, Republished: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := failover().before(history.Inject, test.events...).judge()
			if diff := cmp.Diff(test.want, v.Counts, cmpopts.IgnoreFields(verdict.Counts{}, "OutOfOrder")); diff != "" || v.Outcome != verdict.Pass {
				t.Errorf("got %s by %v; counts (-want +got):\n%s", v.Outcome, rules(v), diff)
			}
		})
	}
}

func TestALossExplainsItself(t *testing.T) {
	s := failover().drop(history.Deliver, "b")
	finding := s.judge().Findings[0]
	want := []verdict.Example{{ID: "b", Event: "confirm", Node: "mq2", Time: s.header.Time(s.events[s.index(history.Confirm, "b")].At)}}
	if diff := cmp.Diff(want, finding.Examples); diff != "" {
		t.Errorf("examples (-want +got):\n%s", diff)
	}
	if !strings.Contains(finding.Message, "before the stop of mq1") {
		t.Errorf("the message does not name the fault: %s", finding.Message)
	}
}

func TestOrderIsCountedForOnePublisherAtOneConsumer(t *testing.T) {
	by := func(client string, e history.Event) history.Event {
		e.Client = client
		return e
	}
	for name, test := range map[string]struct {
		secondPublisher, secondConsumer string
		want                            int
	}{
		"the same two":      {"p1", "c1", 1},
		"another publisher": {"p2", "c1", 0},
		"another consumer":  {"p1", "c2", 0},
	} {
		v := failover().before(history.Inject,
			by("p1", message(history.Publish, "first")), by(test.secondPublisher, message(history.Publish, "second")),
			by(test.secondConsumer, message(history.Deliver, "second")), by("c1", message(history.Deliver, "first")),
			by("c1", message(history.Deliver, "first"))).judge()
		if v.Counts.OutOfOrder != test.want || v.Outcome != verdict.Pass {
			t.Errorf("%s: got %s with %d out of order, want a pass with %d", name, v.Outcome, v.Counts.OutOfOrder, test.want)
		}
	}
}
