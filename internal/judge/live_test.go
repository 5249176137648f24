package judge_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func mark(kind history.Kind) history.Event { return history.Event{Kind: kind} }

func on(node quorum.Node, e history.Event) history.Event {
	e.Node = node
	return e
}

// live begins a story under traffic, with a confirmed message at stake and one in flight to mq1.
func live(proofs ...history.Proof) *story {
	s := newStory()
	s.header.Proofs = slices.Concat(proofs, []history.Proof{history.EveryFaultBit})
	return s.tell(sent("stake")...).tell(mark(history.TrafficOn), on("mq1", message(history.Publish, "early")))
}

// healed ends a heal with every member in step, in a term.
func healed(term uint64) history.Event {
	sync := &history.Sync{Goal: 9, Applied: map[quorum.Node]uint64{"mq1": 9, "mq2": 12, "mq3": 11}}
	return history.Event{Kind: history.Healed, Raft: raft("mq2", term), Sync: sync}
}

// write is a new message's whole life.
func write(id history.MessageID) []history.Event { return slices.Concat(sent(id), read(id)) }

func (s *story) finish(up ...quorum.Node) *story {
	return s.tell(mark(history.TrafficOff)).tell(read("stake")...).tell(read("early")...).drain(up...)
}

// partition cuts off the leader mq1, which is sent "probe" and confirms it after the heal.
func partition() *story {
	s := live(history.LeaderReplaced, history.BareMajorityLeft, history.WritesResume, history.HealConverges)
	s.header.Guarantees = append(s.header.Guarantees, history.MinorityConfirmsNothing, history.GapWithinBudget)
	s.header.MaxGap = 3e6
	return s.tell(inject(history.Partition, raft("mq1", 1), "mq1"), mark(history.Struck), on("mq1", message(history.Publish, "probe"))).
		wait(time.Second, mark(history.Elected)).tell(effect(raft("mq2", 2))).tell(write("during")...).
		wait(2*time.Second, mark(history.Heal)).tell(mark(history.Restored), on("mq1", message(history.Confirm, "probe")), healed(2)).
		tell(read("probe")...).tell(write("after")...).finish("mq2", "mq1", "mq3")
}

// confirmEarly moves the confirm of "probe" to before the heal.
func confirmEarly(s *story) {
	s.drop(history.Confirm, "probe").before(history.Heal, on("mq1", message(history.Confirm, "probe")))
}

// outage kills two of three nodes for a minute.
func outage() *story {
	s := live(history.MajorityLost, history.WritesResume)
	s.header.Guarantees = append(s.header.Guarantees, history.MinorityConfirmsNothing, history.GapWithinBudget)
	s.header.MaxGap = 1e6
	return s.tell(inject(history.Kill, raft("mq2", 1), "mq2", "mq3"), mark(history.Struck), on("mq1", message(history.Publish, "probe")), effect(nil)).
		wait(time.Minute, mark(history.Heal)).wait(5*time.Second, mark(history.Restored)).tell(on("mq1", message(history.Confirm, "probe")), healed(2)).
		tell(read("probe")...).tell(write("after")...).finish("mq2", "mq1", "mq3")
}

func TestAPartitionIsMeasured(t *testing.T) {
	v := partition().judge()
	want := verdict.Fault{
		Kind: "partition", Node: "mq1", Nodes: []string{"mq1"}, Proven: true, InFlight: 1, Election: 1002, CatchUp: 3,
		LeaderBefore: "mq1", LeaderAfter: "mq2", TermBefore: 1, TermAfter: 2,
	}
	if diff := cmp.Diff([]verdict.Fault{want}, v.Faults); diff != "" || *v.Gap != (verdict.Gap{Longest: 2004, WithMajority: 2004}) {
		t.Errorf("the gap is %+v; faults (-want +got):\n%s", v.Gap, diff)
	}
}

func TestAMinorityThatConfirmsOrALongGapFails(t *testing.T) {
	checkEdits(t, partition, verdict.Fail, []edit{
		{"the cut-off node confirms", confirmEarly, verdict.MinorityConfirmed},
		{"the gap is over its budget", func(s *story) { s.header.MaxGap = 2e6 }, verdict.GapTooLong},
	})
	checkEdits(t, outage, verdict.Fail, []edit{
		{"the survivor confirms", confirmEarly, verdict.MinorityConfirmed},
		{"the nodes are back, and still nothing is confirmed", func(s *story) { s.the(history.Restored).At -= 2e6 }, verdict.GapTooLong},
	})
}

func TestWhatAMinorityMayRightlyDoPasses(t *testing.T) {
	probe := resent(on("mq2", message(history.Publish, "probe")))
	checkEdits(t, partition, verdict.Pass, []edit{
		{"it confirms what it got before the cut", func(s *story) { s.before(history.Effect, on("mq1", message(history.Confirm, "early"))) }, ""},
		{"the majority confirms a resend", func(s *story) { s.before(history.Heal, probe, resent(message(history.Confirm, "probe"))) }, ""},
		{"a channel stalls", func(s *story) { s.before(history.TrafficOff, mark(history.Stall)) }, "channel-stalled"},
		{"the metadata splits", func(s *story) { s.before(history.TrafficOff, mark(history.Split)) }, "metadata-split"},
	})
}

func TestALiveRunThatProvesTooLittleIsInconclusive(t *testing.T) {
	checkEdits(t, partition, verdict.Inconclusive, []edit{
		{"nothing is in flight", func(s *story) { s.before(history.Inject, message(history.Unknown, "early")) }, "fault-missed"},
		{"nothing is at stake", func(s *story) { s.before(history.Inject, read("stake")...) }, "fault-missed"},
		{"more could be spared", func(s *story) { s.header.Cluster.Nodes = 5 }, "fault-missed"},
		{"a follower was meant", func(s *story) { s.header.Proofs[0] = history.LeaderSpared }, "fault-missed"},
		{"a majority was meant", func(s *story) { s.header.Proofs[0] = history.MajorityLost }, "fault-missed"},
		{"every node was meant", func(s *story) { s.header.Proofs[0] = history.NoNodeSpared }, "fault-missed"},
		{"two faults were meant", func(s *story) { s.header.Schedule = []string{"one", "two"} }, "fault-missed"},
		{"the harness was starved", func(s *story) {
			s.header.MaxGap = 2e6
			s.before(history.Heal, history.Event{Kind: history.Lapse, For: 1e6})
		}, "gap-not-measured"},
		{"the cut leaks", func(s *story) { confirmEarly(s.drop(history.Effect, "")) }, "fault-missed"},
		{"nothing is sent to the minority", func(s *story) { s.events[s.index(history.Publish, "probe")].Node = "mq2" }, "minority-not-tested"},
		{"it is given no time", func(s *story) { s.events[s.index(history.Publish, "probe")].At = s.the(history.Heal).At }, "minority-not-tested"},
		{"only an old message is confirmed", func(s *story) {
			s.header.MaxGap = 9e6
			s.drop(history.Publish, "during").before(history.Inject, message(history.Publish, "during"))
		}, "writes-not-resumed"},
		{"no write follows the heal", func(s *story) { s.drop(history.Confirm, "after") }, "writes-not-resumed"},
		{"the heal does not end", func(s *story) { s.drop(history.Healed, "") }, "not-converged"},
		{"a member lags", func(s *story) { s.the(history.Healed).Sync.Applied["mq1"] = 8 }, "not-converged"},
		{"a member does not follow", func(s *story) { delete(s.the(history.Healed).Sync.Applied, "mq1") }, "not-converged"},
		{"the old term is back", func(s *story) { s.the(history.Healed).Raft.Term = 1 }, "not-converged"},
		{"there was no live traffic", func(s *story) { s.drop(history.TrafficOn, "") }, "gap-not-measured"},
	})
}

func TestAReturnedNodeMustCatchUpAndServe(t *testing.T) {
	returns := func() *story {
		return live(history.ReturnedNodeServes, history.DrainedBySurvivors).
			tell(inject(history.Stop, raft("mq1", 1), "mq1"), effect(raft("mq2", 2)), mark(history.Heal)).tell(write("meanwhile")...).
			tell(healed(2), inject(history.Kill, raft("mq2", 2), "mq2"), effect(raft("mq3", 3))).finish("mq3", "mq1")
	}
	checkEdits(t, returns, verdict.Inconclusive, []edit{
		{"no write meanwhile", func(s *story) { s.drop(history.Confirm, "meanwhile") }, "not-converged"},
		{"it lags", func(s *story) { s.the(history.Healed).Sync.Goal = 10 }, "not-converged"},
		{"another node serves", func(s *story) { s.the(history.Drained).Node = "mq3" }, "not-converged"},
	})
}

func TestARollingRestartMustTakeEveryNodeInTurn(t *testing.T) {
	rolling := func() *story {
		s := live(history.EveryNodeRestarted)
		for _, node := range []quorum.Node{"mq1", "mq3"} {
			s.tell(inject(history.Stop, raft("mq2", 1), node), effect(raft("mq2", 1)), mark(history.Heal), healed(1))
		}
		return s.tell(inject(history.Stop, raft("mq2", 1), "mq2"), effect(raft("mq1", 2)), mark(history.Heal), healed(2)).finish("mq1", "mq2")
	}
	checkEdits(t, rolling, verdict.Inconclusive, []edit{
		{"one node twice", func(s *story) { s.the(history.Inject).Fault.Nodes[0] = "mq3" }, "fault-missed"},
		{"before it is safe", func(s *story) { *s.the(history.Healed) = mark(history.Restored) }, "fault-missed"},
	})
}

func TestADestroyedMajorityPassesUndrainedAndSaysWhatIsAtRisk(t *testing.T) {
	gone := func() *story {
		s := live(history.StaysUnavailable)
		s.header.Guarantees = []history.Guarantee{history.NothingUnexpected, history.MinorityConfirmsNothing}
		return s.tell(inject(history.Destroy, raft("mq2", 1), "mq2", "mq3"), mark(history.Struck), on("mq1", message(history.Publish, "probe")), effect(nil)).
			wait(2*time.Second, mark(history.TrafficOff)).tell(mark(history.End))
	}
	checkEdits(t, gone, verdict.Inconclusive, []edit{
		{"they are only killed", func(s *story) { s.the(history.Inject).Fault.Kind = history.Kill }, "fault-missed"},
		{"a majority is left", func(s *story) { s.header.Cluster.Nodes = 5 }, "fault-missed"},
	})
	if v := gone().judge(); v.Counts.Lost != 0 || !strings.Contains(v.Findings[0].Message, "At risk: 1 confirmed message") {
		t.Errorf("got %+v", v)
	}
}

func TestAControlPassesOnlyByItsOwnRule(t *testing.T) {
	control := func() *story {
		s := failover().drop(history.Deliver, "a")
		s.header.Expects = verdict.ConfirmedLost
		return s
	}
	checkEdits(t, control, verdict.Inconclusive, []edit{
		{"no damage", func(s *story) { s.before(history.Drained, read("a")...) }, "control-did-no-damage"},
		{"no drain", func(s *story) { s.drop(history.Drained, "") }, "control-did-no-damage"},
	})
	checkEdits(t, control, verdict.Fail, []edit{
		{"other damage too", func(s *story) { s.before(history.Drained, message(history.Deliver, "x")) }, verdict.NeverPublished},
	})
}

func TestAStallNamesTheKnownDefectOnlyWhereItIsUnfixed(t *testing.T) {
	for release, known := range map[string]bool{"3.10.8": true, "4.0.5": true, "4.1.5": false, "4.3.6": false} {
		s := partition().before(history.TrafficOff, mark(history.Stall))
		s.header.Cluster.Broker = release
		if remedy := s.judge().Findings[0].Remedy; strings.Contains(remedy, "14589") != known {
			t.Errorf("%s: %s", release, remedy)
		}
	}
}

func TestALossFailsEvenWhereADefectExplainsIt(t *testing.T) {
	for release, known := range map[string]bool{"3.10.8": true, "4.0.6": true, "4.0.7": false, "": false} {
		s := partition().drop(history.Deliver, "during")
		s.header.Cluster.Broker = release
		v := s.judge()
		if f := v.Findings[0]; v.Outcome != verdict.Fail || strings.Contains(f.Remedy, "508") != known || !strings.Contains(f.Message, "after the partition of mq1") {
			t.Errorf("%s: got %s, %+v", release, v.Outcome, f)
		}
	}
}
