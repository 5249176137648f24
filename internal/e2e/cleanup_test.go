package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/magefile/mage/mg"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/phase"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// whileBooting returns once every container is running, seconds before any broker is ready.
func (p *process) whileBooting() *process {
	p.l.Helper()
	p.until("start a new cluster")
	p.l.check(await.Until(p.l.Context(), "three containers", patience, func(context.Context) error {
		if len(p.l.running()) < 3 {
			return os.ErrNotExist
		}
		return nil
	}))
	return p
}

func TestAnInterruptionLeavesLogsAndNothingElse(t *testing.T) {
	for name, interrupt := range map[string]func(lab){
		"SIGINT while booting, twice": func(l lab) {
			l.run("verify").whileBooting().signal(syscall.SIGINT).until("failed").signal(syscall.SIGINT).want(1, "interrupted by SIGINT")
		},
		"SIGTERM while publishing": func(l lab) {
			l.with("QG_MESSAGES=1000000").run("verify").until("==> publish").signal(syscall.SIGTERM).want(1, "interrupted by SIGTERM")
		},
		"SIGTERM to the gate": func(l lab) {
			l.start(filepath.Join(checkout, "ci", "gate.sh"), "verify").whileBooting().signal(syscall.SIGTERM).want(1, "gate: interrupted")
		},
		"SIGTERM to mage alone": func(l lab) {
			p := l.start("go", "-C", checkout, "tool", "mage", "-w", l.dir, "-d", "magefiles", "verify").whileBooting()
			p.signal(syscall.SIGTERM).until("the end of the mage process").wait()
		},
		"a node dies while booting": func(l lab) {
			p := l.run("verify").whileBooting()
			l.docker("kill", l.container("mq2"))
			p.want(1, "mq2 died while booting")
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			interrupt(l)
			l.wantVerdict(verdict.Inconclusive)
			l.read(l.out("verify", "mq1.log"))
			l.wantNothingLeft()
		})
	}
}

func TestADeadlineAtAnyMomentLeavesNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	for _, deadline := range []string{"1ms", "40ms", "120ms", "250ms", "500ms", "1s"} {
		l.with("QG_TIMEOUT="+deadline).run("cluster").want(1, "the deadline of "+deadline)
		l.wantNothingLeft()
	}
}

func TestAPanicLeavesNothing(t *testing.T) {
	l := newLab(t)
	l.inProcess()
	err := phase.Do(t.Context(), run.Target{Name: "doomed"}, func(ctx context.Context, s *phase.Session) error {
		l.check(s.EnsureCluster(ctx))
		panic("boom")
	})
	if mg.ExitStatus(err) != 1 || !strings.Contains(err.Error(), "panic: boom") {
		t.Errorf("got %v", err)
	}
	l.read(l.out("doomed", "mq1.log"))
	l.wantNothingLeft()
}

func TestAFailedCleanUpIsReportedAfterTheFirstError(t *testing.T) {
	t.Parallel()
	l, neighbour := newLab(t), newLab(t)
	p := l.run("verify").whileBooting()
	// Another cluster's container holds on to one of our volumes.
	image := l.docker("inspect", "--format={{.Config.Image}}", l.container("mq1"))
	volume := strings.Fields(l.docker("volume", "ls", "-q", l.filter()))[0]
	holder := l.docker("create", "--label=quorumgate.cluster="+neighbour.name, "-v", volume+":/held", image)
	output := p.signal(syscall.SIGTERM).want(1)
	if !regexp.MustCompile(`(?s)Error: interrupted by SIGTERM.*clean-up failed: volume ` + volume + ` is left.*mage clean`).MatchString(output) {
		t.Errorf("want the cause, and then what is left:\n%s", output)
	}
	l.docker("rm", "-v", holder)
	l.run("clean").want(0)
	l.wantNothingLeft()
}

func TestNothingIsLeftAfterSIGKILL(t *testing.T) {
	t.Parallel()
	for name, reach := range map[string]func(lab) *process{
		"once there is a network": func(l lab) *process {
			p := l.run("verify").until("start a new cluster")
			l.check(await.Until(l.Context(), "a network", patience, func(context.Context) error {
				if l.docker("network", "ls", "-q", l.filter()) == "" {
					return os.ErrNotExist
				}
				return nil
			}))
			return p
		},
		"while a node is frozen": func(l lab) *process { return l.run("scenario", "control-gap").until("after the pause") },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			reach(l).signal(syscall.SIGKILL).wait()
			l.wantVerdict(verdict.Inconclusive)
			l.awaitNothingLeft()
		})
	}
}

func TestAKeptClusterOutlivesSIGKILLAndIsListed(t *testing.T) {
	t.Parallel()
	l := newLab(t, "QG_KEEP=true")
	l.run("verify").whileBooting().signal(syscall.SIGKILL).wait()
	listed := regexp.MustCompile(l.name + ` +\d+s +3, 2, 3 +QG_NAME=` + l.name + ` go tool mage clean`)
	if output := newLab(t).run("status").want(0); !listed.MatchString(output) {
		t.Errorf("it has a guard, or is not listed:\n%s", output)
	}
	l.run("clean").want(0, "3 containers")
	l.wantNothingLeft()
}

// One run is from a clone and the other kills its leader, so that neither needs a cluster of its own.
func TestOneNameExcludesAndTwoRunSideBySide(t *testing.T) {
	one, other := newLab(t), newLab(t, "QG_STOP=kill")
	one.start("git", "clone", one.publish(), ".").want(0)
	second := other.run("verify").until("start a new cluster")
	first := one.start("go", "tool", "mage", "verify").until("start a new cluster")
	during := one.read(one.out("verdict.json"))
	for _, target := range []string{"verify", "clean"} {
		one.run(target).want(1, "another run is using the cluster "+one.name)
	}
	one.run("judge", one.out()).want(1, "a run is using")
	if one.read(one.out("verdict.json")) != during {
		t.Error("a run that was refused the lock touched the results")
	}
	first.want(0, "PASS")
	second.want(0, "PASS")
	other.wantFailover(1000, "kill")
	one.wantNothingLeft()
	other.wantNothingLeft()
}
