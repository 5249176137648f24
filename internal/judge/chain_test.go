package judge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const dead = "dead"

func claiming(guarantees ...history.Guarantee) *story {
	s := newStory()
	s.header.Guarantees, s.header.Proofs = slices.Concat(s.header.Guarantees, guarantees), nil
	return s
}

func in(queue string, events ...history.Event) []history.Event {
	for i := range events {
		events[i].Queue = queue
	}
	return events
}

// worker does each of these with a message.
func worker(id history.MessageID, kinds ...history.Kind) (events []history.Event) {
	for _, kind := range kinds {
		e := message(kind, id)
		e.Client = "worker"
		events = append(events, e)
	}
	return events
}

func subscribe(prefetch int) history.Event {
	return history.Event{Kind: history.Subscribe, Client: "worker", Count: prefetch}
}

func declareDead() history.Event {
	return history.Event{Kind: history.Declare, Queue: dead, Serves: queue, Nodes: []quorum.Node{"mq3"}}
}

func found(id history.MessageID) history.Event {
	e := message(history.Deliver, id)
	e.Queue, e.Parked = dead, true
	return e
}

// drainOf reads a queue to its end, and gets these on the way.
func drainOf(name string, events ...history.Event) []history.Event {
	marker := history.MessageID("marker-" + name)
	drained := history.Event{Kind: history.Drained, Raft: raft("mq2", 2), Drain: &history.Drain{Marker: marker, Up: []quorum.Node{"mq2", "mq3"}}}
	return in(name, slices.Concat(events, sent(marker), read(marker), []history.Event{drained})...)
}

// tally ends a story with the effects of these messages, and of the marker.
func (s *story) tally(ids ...history.MessageID) *story {
	for _, id := range append(ids, "marker-"+queue) {
		s.tell(message(history.Handled, id))
	}
	return s.tell(history.Event{Kind: history.Tally, Count: len(ids) + 1}, mark(history.End))
}

func (s *story) dropWhere(unwanted func(history.Event) bool) {
	s.events = slices.DeleteFunc(s.events, unwanted)
}

func isParked(e history.Event) bool { return e.Parked }

// parking has a worker handle "good", and reject "bad" into the dead-letter queue.
func parking() *story {
	s := claiming(history.DeliveredIsHandled, history.OneEffectPerMessage, history.PoisonIsParked, history.SentIsStored)
	s.header.MaxAttempts, s.header.Proofs = 1, []history.Proof{history.SomeWorkFailed, history.SomeParked}
	return s.tell(declareDead()).tell(sent("good")...).tell(sent("bad")...).tell(subscribe(0)).
		tell(worker("good", history.Deliver, history.Ack)...).tell(worker("bad", history.Deliver, history.WorkFailed, history.Reject)...).
		tell(drainOf(queue)...).tell(drainOf(dead, found("bad"))...).tally("good")
}

func TestDamageAlongTheChainFails(t *testing.T) {
	checkEdits(t, parking, verdict.Fail, []edit{
		{"a dead letter is dropped", func(s *story) { s.dropWhere(isParked) }, verdict.EffectMissing},
		{"poison is dropped", func(s *story) { s.dropWhere(isParked) }, verdict.PoisonUnparked},
		{"it only passed through the side queue", func(s *story) { s.events[slices.IndexFunc(s.events, isParked)].Parked = false }, verdict.EffectMissing},
		{"poison is tried too often", func(s *story) {
			s.before(history.Drained, worker("bad", history.Deliver, history.WorkFailed, history.Requeue)...)
		}, verdict.PoisonUnparked},
		{"an ack has no effect", func(s *story) { s.drop(history.Handled, "good").the(history.Tally).Count-- }, verdict.EffectMissing},
		{"an effect is doubled", func(s *story) { s.before(history.Tally, message(history.Handled, "good")).the(history.Tally).Count++ }, verdict.EffectDoubled},
		{"an unknown publish never arrives", func(s *story) { s.before(history.Subscribe, message(history.Publish, "x")) }, verdict.NeverStored},
		{"a refused one is not sent again", func(s *story) {
			s.before(history.Subscribe, message(history.Publish, "x"), message(history.Refuse, "x"))
		}, verdict.NeverStored},
		{"a confirmed one is in neither queue", func(s *story) { s.before(history.Subscribe, sent("x")...) }, verdict.ConfirmedLost},
		{"a stranger is parked", func(s *story) { s.before(history.Tally, found("x")) }, verdict.NeverPublished},
	})
}

func TestDamageAlongTheChainNeedsProof(t *testing.T) {
	undrained := func(s *story) {
		s.dropWhere(func(e history.Event) bool { return e.Parked || e.Kind == history.Drained && e.Queue == dead })
	}
	checkEdits(t, parking, verdict.Inconclusive, []edit{
		{"the side queue is not drained", undrained, "not-drained"},
		{"and may hold a confirmed message", func(s *story) { undrained(s.before(history.Subscribe, sent("x")...)) }, "not-drained"},
		{"the side queue is drained first", func(s *story) { s.dropWhere(isParked); s.the(history.Drained).At = s.the(history.End).At }, "not-drained"},
		{"the database is not read", func(s *story) { s.drop(history.Tally, "") }, "effects-not-counted"},
		{"a row is missing from the history", func(s *story) { s.drop(history.Handled, "good") }, "history-inconsistent"},
		{"no work fails", func(s *story) { s.drop(history.WorkFailed, "bad") }, "trouble-missed"},
	})
	for _, proof := range []history.Proof{
		history.LeaderStruck, history.PublishRefused, history.ConfirmUnclear, history.DeliveredTwice, history.ConsumerCutOff,
		history.TargetAway, history.RetriesSpanFault, history.ParkedReturn, history.PublishersBlocked, history.EveryNodeUpgraded,
	} {
		checkEdits(t, parking, verdict.Inconclusive, []edit{{"unproven: " + string(proof), func(s *story) { s.header.Proofs[0] = proof }, ""}})
	}
}

func TestAMessageThatEndsInASideQueueIsNotLost(t *testing.T) {
	v := parking().before(history.Subscribe, sent("x")...).before(history.Drained, found("x")).judge()
	if c := v.Counts; v.Outcome != verdict.Pass || c.Parked != 2 || c.Duplicated != 0 || c.Effects != 2 {
		t.Errorf("got %s by %v, with %+v", v.Outcome, rules(v), c)
	}
}

// pair has the half "wrong" drop its dead letter, and "right" park it.
func pair() *story {
	s, wrong := parking(), parking()
	s.header.Guarantees, s.header.Proofs = []history.Guarantee{history.DeliveredIsHandled, history.NothingUnexpected}, nil
	s.header.Halves = []history.Half{
		{Name: "wrong", Role: verdict.Mistake, Expects: verdict.EffectMissing},
		{Name: "right", Role: verdict.Remedy, Setting: "a dead-letter queue", Proofs: []history.Proof{history.SomeWorkFailed}},
	}
	wrong.dropWhere(isParked)
	for half, story := range map[string]*story{"wrong": wrong, "right": s} {
		for i := range story.drop(history.End, "").events {
			story.events[i].Half = half
		}
	}
	s.events = append(wrong.events, s.events...)
	return s.tell(mark(history.End))
}

func TestAPairPassesOnlyIfItsMistakeDidDamageAndItsRemedyNone(t *testing.T) {
	parked := found("bad")
	parked.Half = "wrong"
	checkEdits(t, pair, verdict.Fail, []edit{
		{"the remedy does damage too", func(s *story) { s.dropWhere(isParked) }, verdict.EffectMissing},
		{"and the header would excuse it", func(s *story) { s.dropWhere(isParked); s.header.Halves[1].Expects = verdict.EffectMissing }, verdict.EffectMissing},
		{"the mistake does other damage", func(s *story) { s.events[s.index(history.Deliver, "good")].Digest++ }, verdict.BodyChanged},
	})
	checkEdits(t, pair, verdict.Inconclusive, []edit{
		{"the mistake does none", func(s *story) { s.before(history.Drained, parked) }, "control-did-no-damage"},
		{"the remedy meets no trouble", func(s *story) { s.drop(history.WorkFailed, "bad") }, "trouble-missed"},
		{"the remedy did not run", func(s *story) { s.dropWhere(func(e history.Event) bool { return e.Half == "right" }) }, "nothing-confirmed"},
		{"there is no remedy", func(s *story) { s.header.Halves[1].Role = verdict.Variant }, "nothing-compared"},
		{"an event is of no half", func(s *story) { s.before(history.End, history.Event{Kind: history.Ack, Half: "third"}) }, "history-inconsistent"},
		{"it is cut off", func(s *story) { s.drop(history.End, "") }, "history-cut-off"},
	})
	v := pair().judge()
	if len(v.Halves) != 2 || v.Halves[0].Counts.Unhandled != 1 || v.Halves[1].Counts.Unhandled != 0 || v.Counts.Confirmed != 8 ||
		!strings.Contains(v.Findings[0].Remedy, "Use a dead-letter queue") {
		t.Errorf("got %+v", v)
	}
}

func TestOnlyAScenarioThatSentNothingIsSkipped(t *testing.T) {
	skip := history.Event{Kind: history.Skip, Half: "wrong", Reason: "refused"}
	s := pair()
	if v := s.before(history.End, skip).judge(); v.SkipReason != "" {
		t.Errorf("a run with messages is skipped: %+v", v)
	}
	s.events = nil
	if v := s.tell(skip).judge(); v.SkipReason != "" {
		t.Errorf("a history that is cut off is skipped: %+v", v)
	}
	if v := s.tell(mark(history.End)).judge(); v.SkipReason != "refused" || v.Outcome == verdict.Pass {
		t.Errorf("got %+v", v)
	}
}
