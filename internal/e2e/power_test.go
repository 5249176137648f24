package e2e_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it makes loop devices or network namespaces, and so needs root")
	}
}

// disks lists the loop devices whose backing file has no name, as ours have not.
func (l lab) disks() []string {
	l.Helper()
	all := strings.Split(l.start("losetup", "--all").want(0), "\n")
	return slices.DeleteFunc(all, func(line string) bool { return !strings.Contains(line, "(/var/tmp/#") })
}

func TestPower(t *testing.T) {
	needRoot(t)
	t.Parallel()
	l := newLab(t, "QG_PRIVILEGED=true")
	before := l.disks()
	wantNoDisk := func(l lab) {
		l.check(await.Until(l.Context(), "the loop devices to go", 5*time.Second, func(context.Context) error {
			if left := l.disks(); !slices.Equal(left, before) {
				return errors.New(strings.Join(left, "; "))
			}
			return nil
		}))
	}
	l.step("the group passes, and only the classic queue loses messages", func(l lab) {
		if output := l.run("scenario", "power").want(0, "above a loop device"); strings.Contains(output, "sync to disk") {
			l.Errorf("it still says that it does not test fsync:\n%s", output)
		}
		for _, s := range l.verdict().Scenarios {
			if (s.Counts.Lost > 0) != (s.Name == "power-cut-classic") {
				l.Errorf("%s lost %d", s.Name, s.Counts.Lost)
			}
		}
		l.wantNothingLeft()
		wantNoDisk(l)
	})
	l.step("a cut whose canary lives proves nothing", func(l lab) {
		path := l.out("power-cut", "history.jsonl")
		l.check(os.WriteFile(path, []byte(strings.Replace(l.read(path), `"canary-gone"`, `"batch"`, 1)), 0o600))
		l.run("judge", l.out()).want(1, "thrown away what was not synced")
	})
	l.step("clean leaves no disk of a kept cluster whose run was killed in a cut", func(l lab) {
		run := l.with("QG_KEEP=true").run("scenario", "power-cut-leader").until("after the power-cut")
		if disks := l.disks(); len(disks) != len(before)+3 {
			l.Errorf("the disks are %q", disks)
		}
		run.signal(syscall.SIGKILL).wait()
		l.run("clean").want(0)
		wantNoDisk(l)
	})
}

func TestWhatThisMachineMayNotRunIsInconclusive(t *testing.T) {
	l := newLab(t)
	l.run("scenario", "power,hosts").want(1, "0 of 5 scenarios passed", "QG_PRIVILEGED=true", "QG_HOSTS")
	l.wantVerdict(verdict.Inconclusive)
	l.with("QG_HOSTS=default").run("verify").want(1, "is in no swarm")
	l.with("QG_HOSTS=me@there").run("verify").want(2, "is no engine")
	l.wantNothingLeft()
}
