package judge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func TestRoutingIsExact(t *testing.T) {
	routed := func() *story {
		s := claiming(history.RoutedExactly).tell(sent("both")...).tell(sent("one")...)
		for i := range 2 {
			s.events[i].Route = &history.Route{Queues: []string{queue, "other"}}
		}
		return s.tell(drainOf(queue, slices.Concat(read("both"), read("one"))...)...).tell(drainOf("other", read("both")...)...).tell(mark(history.End))
	}
	checkEdits(t, routed, verdict.Fail, []edit{
		{"one queue of two misses it", func(s *story) { s.events[s.index(history.Deliver, "both")].Kind = history.Ack }, verdict.ConfirmedLost},
		{"a queue gets another's", func(s *story) { s.before(history.Drained, in("other", read("one")...)...) }, verdict.Misrouted},
		{"a queue gets two copies", func(s *story) { s.before(history.Drained, read("one")...) }, verdict.Misrouted},
	})
	again := message(history.Deliver, "one")
	again.Redelivered = true
	checkEdits(t, routed, verdict.Pass, []edit{
		{"a redelivery is no copy", func(s *story) { s.before(history.Drained, again) }, ""},
		{"nor is a resend", func(s *story) { s.before(history.Drained, resent(message(history.Deliver, "one"))) }, ""},
	})
}

func TestPrefetchIsReachedAndNotPassed(t *testing.T) {
	limited := func() *story {
		s := claiming(history.PrefetchHolds).tell(sent("a")...).tell(sent("b")...)
		s.header.Proofs = []history.Proof{history.ConsumerCutOff}
		return s.tell(subscribe(1)).tell(worker("a", history.Deliver)...).tell(subscribe(1)).
			tell(worker("a", history.Deliver, history.Ack)...).tell(worker("b", history.Deliver, history.Ack)...).drain("mq2", "mq3")
	}
	checkEdits(t, limited, verdict.Fail, []edit{{"one more comes before the ack", func(s *story) { s.drop(history.Ack, "a") }, verdict.PrefetchExceeded}})
	checkEdits(t, limited, verdict.Inconclusive, []edit{{"it is never reached", func(s *story) {
		for i := range s.events {
			s.events[i].Count *= 2
		}
	}, "trouble-missed"}})
}

func TestRetriesKeepToTheirSchedule(t *testing.T) {
	backoff := func(waits ...time.Duration) *story {
		s := claiming(history.RetriesBackOff).tell(declareDead()).tell(sent("bad")...).tell(subscribe(0))
		s.header.Delays = []history.Offset{1e6, 2e6}
		for retry, wait := range append([]time.Duration{0}, waits...) {
			events := worker("bad", history.Deliver, history.WorkFailed, history.Publish, history.Confirm, history.Ack)
			events[0].Retry, events[2].Retry = retry, retry+1
			s.wait(wait, events[0]).tell(events[1:]...)
		}
		return s.tell(drainOf(queue)...).tell(drainOf(dead, found("bad"))...).tell(mark(history.End))
	}
	onTime := func() *story { return backoff(time.Second, 2*time.Second) }
	checkEdits(t, onTime, verdict.Fail, []edit{
		{"too soon", func(s *story) { *s = *backoff(time.Second, time.Second) }, verdict.BackoffBroken},
		{"an attempt too few", func(s *story) { *s = *backoff(time.Second) }, verdict.BackoffBroken},
		{"an attempt too many", func(s *story) { *s = *backoff(time.Second, 2*time.Second, time.Minute) }, verdict.BackoffBroken},
		{"never parked", func(s *story) { s.dropWhere(isParked) }, verdict.BackoffBroken},
	})
	checkEdits(t, onTime, verdict.Inconclusive, []edit{
		{"late is no failure, and no pass", func(s *story) { *s = *backoff(10*time.Second, 20*time.Second) }, "trouble-missed"},
		{"the fault comes when no retry waits", func(s *story) {
			s.before(history.Drained, inject(history.Kill, nil, "mq1")).header.Proofs = []history.Proof{history.RetriesSpanFault}
		}, "trouble-missed"},
	})
}

func TestAReplayGivesTheSameAgain(t *testing.T) {
	at := func(offset int64, e history.Event) history.Event {
		e.Position = &offset
		return e
	}
	replay := func(again ...history.Event) *story {
		return claiming(history.ReplayIsFaithful).tell(sent("a")...).tell(sent("b")...).
			tell(at(0, mark(history.Subscribe)), at(0, message(history.Deliver, "a")), at(1, message(history.Deliver, "b"))).
			tell(at(1, mark(history.Subscribe))).tell(again...).drain("mq2", "mq3")
	}
	faithful := func() *story { return replay(at(1, message(history.Deliver, "b"))) }
	checkEdits(t, faithful, verdict.Fail, []edit{
		{"the past is left out", func(s *story) { *s = *replay() }, verdict.ReplayDiffers},
		{"another is in its place", func(s *story) { *s = *replay(at(1, message(history.Deliver, "a"))) }, verdict.ReplayDiffers},
		{"it starts too early", func(s *story) { s.before(history.Drained, at(0, message(history.Deliver, "a"))) }, verdict.ReplayDiffers},
	})
	checkEdits(t, faithful, verdict.Inconclusive, []edit{{"nothing is read again", func(s *story) { s.drop(history.Subscribe, "") }, "trouble-missed"}})
}

func TestMetricsAreHeldToTheHistory(t *testing.T) {
	monitored := func() *story {
		s := claiming(history.MetricsAgree).tell(declareDead(), subscribe(1))
		for _, id := range []history.MessageID{"acked", "dead", "held", "ready"} {
			s.tell(sent(id)...)
		}
		return s.tell(worker("acked", history.Deliver, history.Ack)...).tell(worker("dead", history.Deliver, history.Reject)...).tell(worker("held", history.Deliver)...).
			tell(history.Event{Kind: history.Metrics, Depth: &history.Depth{Ready: 1, Unacked: 1, Dead: 1}}).
			tell(drainOf(queue, read("ready")...)...).tell(drainOf(dead, found("dead"))...).tell(mark(history.End))
	}
	depth := func(s *story) *history.Depth { return s.the(history.Metrics).Depth }
	checkEdits(t, monitored, verdict.Fail, []edit{
		{"ready", func(s *story) { depth(s).Ready++ }, verdict.MetricsDisagree},
		{"unacked", func(s *story) { depth(s).Unacked-- }, verdict.MetricsDisagree},
		{"too few dead", func(s *story) { depth(s).Dead-- }, verdict.MetricsDisagree},
		{"too many dead", func(s *story) { depth(s).Dead++ }, verdict.MetricsDisagree},
	})
	checkEdits(t, monitored, verdict.Pass, []edit{
		{"a dead letter came twice", func(s *story) { depth(s.before(history.End, found("dead"))).Dead++ }, ""},
	})
	checkEdits(t, monitored, verdict.Inconclusive, []edit{
		{"no reading", func(s *story) { s.drop(history.Metrics, "") }, "trouble-missed"},
		{"none after the fault", func(s *story) { s.before(history.Drained, inject(history.Kill, nil, "mq1")) }, "trouble-missed"},
		{"a publish is unknown", func(s *story) { depth(s.before(history.Metrics, message(history.Publish, "x"))).Ready++ }, "trouble-missed"},
	})
}

func TestAnAlarmMustBeSeenToBlock(t *testing.T) {
	alarm := func() *story {
		return live(history.PublishersBlocked, history.WritesResume).
			tell(inject(history.Alarm, raft("mq2", 1), "mq1"), mark(history.Struck), effect(raft("mq2", 1)), mark(history.Blocked)).
			wait(2*time.Second, mark(history.Heal)).tell(healed(1)).tell(write("after")...).finish("mq2", "mq3")
	}
	checkEdits(t, alarm, verdict.Inconclusive, []edit{
		{"the broker does not say so", func(s *story) { s.drop(history.Blocked, "") }, "fault-missed"},
		{"confirms go on", func(s *story) { s.before(history.Heal, write("during")...) }, "fault-missed"},
	})
}
