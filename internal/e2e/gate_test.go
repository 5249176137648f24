package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

func jobs(v verdict.Run) (names []string) {
	for _, s := range v.Scenarios {
		names = append(names, s.Job()+" "+string(s.Outcome))
	}
	return names
}

func TestAShardedGateIsMergedIntoOneVerdictWithItsReports(t *testing.T) {
	t.Parallel()
	l := newLab(t, "GITHUB_STEP_SUMMARY=step.md")
	l.write("quorumgate.yaml", "versions: [4.0, 4.3]\nscenarios: [verify, leader-pause]\n")
	l.with("QG_SHARD=1/2", "QG_OUT=shards/1").run("gate").want(0, "2 of 2 scenarios passed; shard 1/2")
	l.run("judge", "shards").want(1, "the shard that has it is missing")
	l.with("QG_SHARD=2/2", "QG_OUT=shards/2").run("gate").want(0)
	l.wantNothingLeft()
	l.run("judge", "shards").want(0)
	want := []string{"4.0/verify pass", "4.0/leader-pause pass", "4.3/verify pass", "4.3/leader-pause pass"}
	if got := jobs(l.verdict()); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	l.read(filepath.Join(l.dir, "shards", "1", "4.0", "verify", "mq1.log"))
	if steps := l.read(filepath.Join(l.dir, "step.md")); strings.Count(steps, "## quorumgate") != 4 || !strings.Contains(steps, l.read(l.out("summary.md"))) {
		t.Errorf("the step summary is:\n%s", steps)
	}
	l.step("the page of a pass", func(l lab) {
		page := l.browse(l.out("report.html"))
		evaluate[bool](page, l, `document.getElementById("scenario-4").open = true`)
		if lanes := evaluate[[]int](page, l, `[".lane", ".leads", ".struck", ".gap"].map(s => document.querySelectorAll("#scenario-4 " + s).length)`); lanes[0] != 3 || lanes[1] < 2 || lanes[2] != 1 || lanes[3] != 1 {
			l.Errorf("lanes, leads, faults and gaps: %v", lanes)
		}
		l.wantReadable(page, "pass")
	})
	l.step("the page of a loss", func(l lab) {
		path := filepath.Join(l.dir, "shards", "2", "4.3", "leader-pause", "history.jsonl")
		kept := slices.DeleteFunc(slices.Collect(strings.Lines(l.read(path))), func(line string) bool {
			return strings.Contains(line, `"p2-200"`) && !strings.Contains(line, `"client":"p2"`)
		})
		l.check(os.WriteFile(path, []byte(strings.Join(kept, "")), 0o600))
		l.run("judge", "shards").want(3)
		page := l.browse(l.out("report.html"))
		if top := evaluate[string](page, l, `document.querySelector("header").innerText`); !strings.HasPrefix(top, "FAIL") || !strings.Contains(top, "What to do") {
			l.Errorf("the page leads with: %s", top)
		}
		l.check(chromedp.Do(page, chromedp.Click("#scenario-4 .mark.harmed")))
		if story := evaluate[string](page, l, `document.querySelector(".story:target").innerText`); !strings.Contains(story, "p2-200") || !strings.Contains(story, "confirm by p2") {
			l.Errorf("the mark leads to: %s", story)
		}
		l.wantReadable(page, "fail")
		if junit := l.read(l.out("junit.xml")); !strings.Contains(junit, `failures="1" errors="0"`) {
			l.Errorf("got %s", junit)
		}
	})
}

func TestAGateGoesOnAfterAJobThatCannotRun(t *testing.T) {
	l := newLab(t, "QG_IMAGE=127.0.0.1:1/none", "QG_DEFINITIONS="+example("broken.json"))
	l.write("quorumgate.yaml", "scenarios: [verify, leader-kill]\n")
	l.run("gate").want(3, "cannot be pulled")
	want := []string{"image/audit fail", "image/verify inconclusive", "image/leader-kill inconclusive", "image/rehearse inconclusive"}
	if got := jobs(l.verdict()); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	l.with("QG_SHARD=1/9").run("gate").want(2, "jobs for only 4")
	l.write("quorumgate.yaml", "scenarios: [leader-kil]\n")
	l.run("gate").want(2, `did you mean "leader-kill"`)
	if page := l.read(l.out("report.html")); !strings.Contains(page, "<title>quorumgate: inconclusive") {
		t.Error("the page is an earlier run's")
	}
}

func TestAnUnsupportedUpgradeIsRefused(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("scenario", "rolling-upgrade").want(2, "needs QG_UPGRADE_FROM")
	l.with("QG_UPGRADE_FROM=4.0", noDocker).run("scenario", "rolling-upgrade").want(2, "from 4.0 to 4.3", "only from 4.2")
	older, current := l.image("4.0"), l.image("4.3")
	l.with("QG_UPGRADE_FROM="+older).run("scenario", "rolling-upgrade").want(2, "from 4.0.", "only from 4.2")
	l.with("QG_UPGRADE_FROM="+current).run("scenario", "rolling-upgrade").want(2, "the very image")
	l.wantNothingLeft()
}
