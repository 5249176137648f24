package e2e_test

import (
	"slices"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// wantPasses runs a list that must pass, and leave nothing.
func (l lab) wantPasses(list string, count int, texts ...string) map[string]verdict.Scenario {
	l.Helper()
	l.run("scenario", list).want(0, append(texts, "page cache whole")...)
	l.wantNothingLeft()
	byName := map[string]verdict.Scenario{}
	for _, s := range l.verdict().Scenarios {
		byName[s.Name] = s
		l.read(l.out(s.Name, "mq1.log"))
	}
	if len(byName) != count {
		l.Fatalf("%d scenarios were judged, want %d", len(byName), count)
	}
	return byName
}

// wantScenarios also checks what every live scenario must show.
func (l lab) wantScenarios(list string, count int) map[string]verdict.Scenario {
	l.Helper()
	byName := l.wantPasses(list, count)
	for _, s := range byName {
		missed := slices.ContainsFunc(s.Faults, func(f verdict.Fault) bool { return !f.Proven || f.InFlight == 0 })
		if s.Outcome != verdict.Pass || s.Counts.Confirmed < 500 || s.Gap == nil || len(s.Faults) == 0 || missed {
			l.Errorf("%s did not pass under traffic: %+v", s.Name, s)
		}
	}
	return byName
}

func (l lab) wantJudgeToAgree() {
	l.Helper()
	before := l.verdict()
	l.with(noDocker).run("judge", l.out()).want(0)
	if diff := cmp.Diff(before, l.verdict(), cmpopts.IgnoreFields(verdict.Run{}, "Judged")); diff != "" {
		l.Errorf("(-run +judge):\n%s", diff)
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	// This seed draws a kill, a partition and a pause.
	l := newLab(t, "QG_SEED=20")
	faults := l.wantScenarios("faults", 14)
	for name, want := range map[string]struct {
		kind  string
		nodes int
	}{
		"leader-stop": {"stop", 1}, "leader-kill": {"kill", 1}, "leader-pause": {"pause", 1}, "partition-leader": {"partition", 1},
		"majority-loss": {"kill", 2}, "majority-gone": {"destroy", 2}, "all-crash": {"kill", 3}, "single-restart": {"stop", 1},
	} {
		if f := faults[name].Faults[0]; f.Kind != want.kind || len(f.Nodes) != want.nodes || f.Node != f.LeaderBefore {
			t.Errorf("%s: got %+v", name, f)
		}
	}
	if s := faults["leader-kill"]; s.Counts.Unknown == 0 || s.Faults[0].Election == 0 {
		t.Errorf("the kill caught no publish, or no election was timed: %+v", s)
	}
	if gone := faults["majority-gone"]; gone.Drain != nil || gone.Counts.Lost != 0 || gone.Findings[0].Rule != "at-risk" {
		t.Errorf("got %+v", gone)
	}
	l.read(l.out("majority-gone", faults["majority-gone"].Faults[0].Node+".log"))

	if c := faults["leader-returns"].Counts; c.Effects != c.Delivered || c.Duplicated == 0 {
		t.Errorf("want one effect per message, in spite of duplicates: %+v", c)
	}

	l.wantJudgeToAgree()
}

func TestControls(t *testing.T) {
	t.Parallel()
	for name, s := range newLab(t).wantPasses("controls", 10) {
		if !slices.ContainsFunc(s.Findings, func(f verdict.Finding) bool { return f.Rule == s.Expects && f.Severity == verdict.Expected }) {
			t.Errorf("%s shows no damage: %+v", name, s.Findings)
		}
		if loses := name == "control-classic" || name == "control-one-member"; loses != (s.Counts.Lost > 0) {
			t.Errorf("%s lost %d", name, s.Counts.Lost)
		}
	}
}

func TestAGapOverItsBudgetFailsAndKeepsTheCluster(t *testing.T) {
	t.Parallel()
	l := newLab(t, "QG_MAX_GAP=100ms", "QG_TIMING=fast", "QG_KEEP=true")
	l.run("scenario", "leader-pause,leader-kill").want(3, "the pause of", "fast timing", "mage clean scenario leader-pause")
	l.wantVerdict(verdict.Fail, "gap-too-long")
	l.wantRunning(3)
	l.run("scenario", "leader-kill").want(1, "already standing")
	l.run("scenario", "leader-kil").want(2, `did you mean "leader-kill"`)
	l.wantRunning(3)
}

func (l lab) wantInterruptionToLeaveNothing(scenario, moment string) {
	l.Helper()
	l.run("scenario", scenario+",leader-kill").until(moment).signal(syscall.SIGTERM).want(1, "interrupted by SIGTERM")
	l.wantVerdict(verdict.Inconclusive, "run-aborted")
	l.read(l.out(scenario, "mq3.log"))
	l.wantNothingLeft()
}

func TestAnInterruptedPartitionLeavesNothing(t *testing.T) {
	t.Parallel()
	newLab(t).wantInterruptionToLeaveNothing("partition-leader", "after the partition")
}
