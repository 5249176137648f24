package judge_test

import (
	"testing"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// rehearsal has a quorum queue take a message named after each node while that is away.
func rehearsal() *story {
	nodes := []quorum.Node{"mq1", "mq2", "mq3"}
	s := newStory()
	s.header.Guarantees, s.header.Proofs = []history.Guarantee{history.QueuesSurvive, history.NothingUnexpected}, nil
	model := &topology.Model{Queues: []*topology.Queue{{Ref: topology.Ref{Name: queue}, Type: topology.Quorum, Members: 3}}}
	s.tell(history.Event{Kind: history.Topology, Model: model}, history.Event{Kind: history.Declare, Nodes: nodes}).tell(sent("a")...)
	for _, node := range nodes {
		s.tell(inject(history.Kill, nil, node), effect(nil)).tell(sent(history.MessageID(node))...).tell(mark(history.Heal))
	}
	s.tell(inject(history.Kill, nil, nodes...), effect(nil)).wait(10*time.Second, mark(history.Heal))
	for _, id := range []history.MessageID{"a", "mq1", "mq2", "mq3"} {
		s.tell(read(id)...)
	}
	return s.drain("mq2", "mq3")
}

func (s *story) subject() *topology.Queue { return s.the(history.Topology).Model.Queues[0] }

func onOneNode(s *story) {
	s.drop(history.Confirm, "mq2").the(history.Declare).Nodes = []quorum.Node{"mq2"}
}

// limited has a queue with a length limit keep three of its four messages.
func limited(length int64, overflow topology.Overflow) func(*story) {
	return func(s *story) {
		q := s.drop(history.Deliver, "a").subject()
		q.MaxLength, q.Overflow = &length, overflow
	}
}

func deadLetter(targets ...string) history.Event {
	e := message(history.DeadLetter, "a")
	e.Route = &history.Route{Queues: targets}
	return e
}

func TestARehearsalFailsAQueueThatWasAwayOrLost(t *testing.T) {
	checkEdits(t, rehearsal, verdict.Fail, []edit{
		{"it is on one node", onOneNode, "queue-unavailable"},
		{"a message is missing", func(s *story) { s.drop(history.Deliver, "a") }, verdict.ConfirmedLost},
		{"and its TTL has not passed", func(s *story) { s.drop(history.Deliver, "a").subject().TTL = new(int64(60_000)) }, verdict.ConfirmedLost},
		{"and it was not full", limited(4, topology.DropHead), verdict.ConfirmedLost},
		{"and a full queue should refuse, not drop", limited(3, topology.RejectPublish), verdict.ConfirmedLost},
		{"a dead letter has nowhere to go", func(s *story) { s.before(history.Drained, deadLetter()) }, verdict.ConfirmedLost},
		{"a waiver is for another rule", func(s *story) {
			s.drop(history.Deliver, "a").header.Waivers = []verdict.Waiver{{Rule: "queue-unavailable", Subject: "*", Reason: "known"}}
		}, verdict.ConfirmedLost},
	})
}

func TestWhatAQueuesSettingsAskIsNoLoss(t *testing.T) {
	checkEdits(t, rehearsal, verdict.Pass, []edit{
		{"it expired", func(s *story) { s.drop(history.Deliver, "a").subject().TTL = new(int64(5000)) }, ""},
		{"it overflowed", limited(3, topology.DropHead), ""},
		{"all expired, which is said", func(s *story) {
			s.subject().TTL = new(int64(5000))
			s.dropWhere(func(e history.Event) bool { return e.Kind == history.Deliver && e.ID != "marker" })
		}, "all-expired"},
		{"it is waived", func(s *story) {
			onOneNode(s)
			s.header.Waivers = []verdict.Waiver{{Rule: "queue-unavailable", Subject: queue, Reason: "known"}}
		}, "queue-unavailable"},
	})
}

func TestAQueueThatWasNotPutToTheTestIsNoPass(t *testing.T) {
	checkEdits(t, rehearsal, verdict.Inconclusive, []edit{
		{"it is excused", func(s *story) { s.before(history.End, history.Event{Kind: history.Unexercised, Reason: "its name"}) }, "not-exercised"},
		{"it is silent with a majority", func(s *story) { s.drop(history.Confirm, "mq2") }, "not-exercised"},
		{"it is not tried", func(s *story) { onOneNode(s); s.drop(history.Publish, "mq2").drop(history.Deliver, "mq2") }, "not-exercised"},
		{"it is not drained", func(s *story) { s.drop(history.Drained, "") }, "not-exercised"},
		{"nor excused by a waiver of something else", func(s *story) {
			onOneNode(s.drop(history.Drained, ""))
			s.header.Waivers = []verdict.Waiver{{Rule: "queue-unavailable", Subject: queue, Reason: "known"}}
		}, "not-exercised"},
		{"a node is spared", func(s *story) { s.the(history.Inject).Fault.Nodes = []quorum.Node{"mq2"} }, "trouble-missed"},
		{"part of the file is refused", func(s *story) {
			s.the(history.Topology).Model.Remarks = []topology.Remark{{Of: topology.OfQueue, Trouble: topology.Refused, Text: "no"}}
		}, "refused-by-series"},
		{"the sample lacks a kind", func(s *story) { s.header.Sample = &history.Sample{Queues: 900, Kinds: 2, KindsTaken: 1} }, "sampled"},
	})
}
