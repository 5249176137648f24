package results_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/magefile/mage/mg"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/results"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func newRun(id string, hour int, scenarios ...string) history.Run {
	return history.Run{ID: id, Started: time.Date(2020, 1, 1, hour, 0, 0, 0, time.UTC), Scenarios: scenarios}
}

// record writes a history that passes, or one that holds a stranger's message.
func record(t *testing.T, f results.Folder, run history.Run, scenario string, delivered history.MessageID) {
	t.Helper()
	w, err := history.Create(f.History(scenario), history.Header{
		Scenario: scenario, Run: run, Started: time.Now(), Cluster: history.Cluster{Nodes: 1},
		Guarantees: []history.Guarantee{history.ConfirmedIsDelivered, history.NothingUnexpected},
	})
	if err != nil {
		t.Fatal(err)
	}
	err = w.Record(
		history.Event{Kind: history.Publish, ID: "a"}, history.Event{Kind: history.Confirm, ID: "a"},
		history.Event{Kind: history.Deliver, ID: delivered},
		history.Event{Kind: history.Drained, Raft: &history.Raft{Leader: "mq1"}, Drain: &history.Drain{Marker: "a", Up: []quorum.Node{"mq1"}}})
	if err := errors.Join(err, w.End(nil)); err != nil {
		t.Fatal(err)
	}
}

func wantJudged(t *testing.T, f results.Folder, want verdict.Outcome, scenarios int) {
	t.Helper()
	if v, err := f.Judge(); err != nil || v.Outcome != want || len(v.Scenarios) != scenarios {
		t.Errorf("got %+v, %v; want %s on %d scenarios", v, err, want, scenarios)
	}
}

func TestOnlyTheLatestRunIsJudged(t *testing.T) {
	f := results.Folder(t.TempDir())
	record(t, f, newRun("old", 1, "one"), "one", "stranger")
	record(t, f, newRun("new", 2, "two"), "two", "a")
	wantJudged(t, f, verdict.Pass, 1)
	wantJudged(t, results.Folder(f.Dir("one")), verdict.Fail, 1)
}

func TestAMissingHistoryIsInconclusiveAndAFailureWins(t *testing.T) {
	f, run := results.Folder(t.TempDir()), newRun("run", 1, "one", "two", "three")
	record(t, f, run, "one", "a")
	wantJudged(t, f, verdict.Inconclusive, 3)
	record(t, f, run, "two", "stranger")
	wantJudged(t, f, verdict.Fail, 3)
}

func TestAnEarlierPassDoesNotOutliveTheStartOfARun(t *testing.T) {
	f, earlier, later := results.Folder(t.TempDir()), newRun("old", 1, "one"), newRun("new", 2, "one")
	record(t, f, earlier, "one", "a")
	if v, err := f.Conclude(earlier, nil); err != nil || v.Outcome != verdict.Pass {
		t.Fatalf("got %+v, %v", v, err)
	}
	if err := f.Begin(later); err != nil {
		t.Fatal(err)
	}
	if saved, err := os.ReadFile(filepath.Join(string(f), "verdict.json")); err != nil || strings.Contains(string(saved), `"pass"`) {
		t.Errorf("verdict.json is %s, %v", saved, err)
	}
	wantJudged(t, f, verdict.Inconclusive, 1)
	if v, err := f.Conclude(later, nil); err != nil || v.Outcome != verdict.Inconclusive {
		t.Errorf("a run with no history of its own got %s, %v", v.Outcome, err)
	}
}

func TestSeveralResultsFoldersAreMergedAndNoneHidesAnother(t *testing.T) {
	parent := t.TempDir()
	for hour, delivered := range []history.MessageID{"stranger", "a"} {
		f, run := results.Folder(filepath.Join(parent, string(delivered))), newRun(string(delivered), hour, "one")
		record(t, f, run, "one", delivered)
		if _, err := f.Conclude(run, nil); err != nil {
			t.Fatal(err)
		}
	}
	wantJudged(t, results.Folder(parent), verdict.Fail, 2)
}

func TestAMissingShardIsInconclusive(t *testing.T) {
	parent, plan := t.TempDir(), []string{"4.3/one", "4.0/one"}
	for i, version := range []string{"4.3", "4.0"} {
		f, run := results.Folder(filepath.Join(parent, "shard "+version)), newRun(version, i, plan[i])
		run.Plan, run.Version, run.Gate = plan, version, "this"
		record(t, results.Folder(f.Dir(version)), run, "one", "a")
		if v, err := f.Conclude(run, nil); err != nil || v.Outcome != verdict.Pass {
			t.Fatalf("a shard by itself got %+v, %v", v, err)
		}
		wantJudged(t, results.Folder(parent), []verdict.Outcome{verdict.Inconclusive, verdict.Pass}[i], 2)
	}
	f, other := results.Folder(filepath.Join(parent, "shard 4.0")), newRun("other", 0, plan[1])
	other.Version = "4.0"
	record(t, results.Folder(f.Dir("4.0")), other, "one", "a")
	if _, err := f.Conclude(other, nil); err != nil {
		t.Fatal(err)
	}
	wantJudged(t, results.Folder(parent), verdict.Inconclusive, 3) // a run of another gate is no substitute
}

func TestAnUnreadableHistoryIsNeverAPass(t *testing.T) {
	for text, status := range map[string]int{"": 1, "oops\n": 2, `{"event":"header","format":99}` + "\n": 2} {
		f := results.Folder(t.TempDir())
		record(t, f, newRun("run", 1, "one"), "one", "a")
		if err := os.WriteFile(f.History("one"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := f.Judge(); mg.ExitStatus(err) != status || !strings.Contains(err.Error(), f.History("one")) {
			t.Errorf("%q: got %v, want status %d and the path", text, err, status)
		}
	}
}

func TestNeitherASkewedClockNorAnEmptyHistoryHidesAnything(t *testing.T) {
	f, run := results.Folder(t.TempDir()), newRun("now", 1, "one", "two")
	record(t, f, newRun("from the future", 9, "three"), "three", "a")
	record(t, f, run, "one", "stranger")
	record(t, f, run, "two", "a")
	if err := errors.Join(f.Begin(run), os.Truncate(f.History("two"), 0)); err != nil {
		t.Fatal(err)
	}
	wantJudged(t, f, verdict.Fail, 2)
}
