package e2e_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/magefile/mage/mg"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/quorumgate/quorumgate/internal/verdict"
	"github.com/quorumgate/quorumgate/magefiles/targets"
)

// wantFailover checks all that a passing round must show.
func (l lab) wantFailover(messages int, kind string) verdict.Scenario {
	l.Helper()
	s := l.wantVerdict(verdict.Pass)
	if diff := cmp.Diff(verdict.Counts{Confirmed: messages + 1, Delivered: messages + 1}, s.Counts); diff != "" {
		l.Errorf("counts (-want +got):\n%s", diff)
	}
	f := s.Faults[len(s.Faults)-1]
	if f.Kind != kind || f.Node != f.LeaderBefore || f.LeaderAfter == f.Node || f.TermAfter <= f.TermBefore || s.Drain.TalkedTo == f.Node {
		l.Errorf("no failover by a %s: %+v, %+v", kind, f, s.Drain)
	}
	return s
}

// inProcess points the targets of this process at the lab.
func (l lab) inProcess() {
	l.Chdir(l.dir)
	l.Setenv("QG_NAME", l.name)
}

func TestVerify(t *testing.T) {
	l := newLab(t)
	gate := filepath.Join(checkout, "ci", "gate.sh")
	l.step("passes the gate and leaves nothing", func(l lab) {
		if output := l.start(gate, "verify").want(0, "PASS", "does not prove"); strings.Contains(output, "\x1b") {
			l.Errorf("colour without a TTY: %q", output)
		}
		if s := l.wantFailover(1000, "stop"); !strings.HasPrefix(s.Broker, "4.3.") || s.Image == "" || s.Nodes != 3 {
			l.Errorf("got %+v", s)
		}
		l.wantNothingLeft()
		if log := l.read(l.out("verify", "mq3.log")); !strings.Contains(log, "Server startup complete") || strings.Contains(log, "\x1b") {
			l.Errorf("the log of mq3 is not whole and plain:\n%.2000s", log)
		}
	})
	l.step("the gate does not take that pass for a later run's", func(l lab) {
		l.start(gate, "status").want(1, "wrote no verdict")
		l.start(gate, "-no-such-flag", "verify").want(1, "wrote no verdict")
	})
	l.step("judge agrees, with no Docker", func(l lab) {
		before, history := l.verdict(), l.read(l.out("verify", "history.jsonl"))
		l.with(noDocker).run("judge", l.out()).want(0, "PASS")
		if diff := cmp.Diff(before, l.verdict(), cmpopts.IgnoreFields(verdict.Run{}, "Judged")); diff != "" || history != l.read(l.out("verify", "history.jsonl")) {
			l.Errorf("the history or the verdict changed:\n%s", diff)
		}
	})
	l.step("judge sees a delivery that is taken out", func(l lab) {
		var kept strings.Builder
		for line := range strings.Lines(l.read(l.out("verify", "history.jsonl"))) {
			if !strings.Contains(line, `"deliver"`) || !strings.Contains(line, `"r1-7"`) {
				kept.WriteString(line)
			}
		}
		l.write("history.jsonl", kept.String())
		l.check(os.Rename(filepath.Join(l.dir, "history.jsonl"), l.out("verify", "history.jsonl")))
		l.start(gate, "judge", l.out()).want(3, "1 lost", "r1-7")
	})
}

func TestPhases(t *testing.T) {
	t.Parallel()
	l := newLab(t, "QG_KEEP=true")
	l.step("cluster is private, and open to debugging", func(l lab) {
		l.run("cluster").want(0)
		wantPrivate(l)
		for _, node := range []string{"mq1", "mq2", "mq3"} {
			if running := l.rabbitmqctl(node, "eval", "length(nodes()) > 1 andalso net_kernel:get_net_ticktime()."); running != "4" {
				l.Errorf("%s has no peers, or not the fast timing: %s", node, running)
			}
		}
	})
	l.step("refusals leave it standing", func(l lab) {
		careless := l.with("QG_KEEP=false")
		careless.run("verify").want(1, "already standing", "mage clean")
		careless.with("QG_NODES=5").run("publish").want(1, "it has 3 nodes")
		careless.with("QG_TIMING=stock").run("publish").want(1, "fast timing")
		careless.with("QG_VERSION=4.0").run("recover").want(1, "do not ask for")
		careless.with("QG_NODES=4").run("recover").want(2)
		l.wantRunning(3)
	})
	l.step("each phase runs in a process of its own", func(l lab) {
		l.run("status").want(0, "mage publish")
		l.run("publish").want(0, "members mq1, mq2, mq3")
		l.with("QG_MESSAGES=50").run("publish").want(0, "r1-1001 to r1-1050")
		l.run("stop-leader").want(0)
		l.run("status").want(0, "holds 1050 messages", "mage recover")
		l.with("QG_STOP=kill").run("stopLeader").want(0, "bring back")
		l.wantRunning(2)
		l.run("recover").want(0, "talked to", "the leader is")
		l.wantFailover(1050, "kill")
	})
	l.step("recover pulls in what each new round lacks", func(l lab) {
		if output := l.run("recover", "recover").want(0, "r2-1 to", "r3-1 to"); strings.Count(output, "PASS") != 2 {
			l.Errorf("want two passes:\n%s", output)
		}
		l.wantFailover(1000, "stop")
	})
	l.step("without a majority nothing is called lost", func(l lab) {
		l.run("stopLeader").want(0)
		l.docker("kill", l.container(l.running()[0]))
		output := l.run("recover").want(1, "the majority is gone")
		if s := l.wantVerdict(verdict.Inconclusive); strings.Contains(output, "lost") || s.Counts.Lost != 0 {
			l.Errorf("got %+v:\n%s", s.Counts, output)
		}
		l.run("cluster", "recover").want(0, "round 4")
		l.wantFailover(1000, "stop")
	})
	l.step("a purge loses everything, and a rerun says so again", func(l lab) {
		l.with("QG_STOP=kill").run("stopLeader").want(0)
		l.meddle(purge)
		for range 2 {
			l.run("recover").want(3, "1000 lost", "QG_STOP=kill QG_KEEP=true", "mage clean verify")
			if s := l.wantVerdict(verdict.Fail, "confirmed-lost"); s.Counts.Lost != 1000 {
				l.Errorf("got %+v", s.Counts)
			}
		}
	})
	l.step("a stranger and a changed body are caught", func(l lab) {
		l.meddle(forge("stranger"))
		l.meddle(forge("r5-1"))
		l.run("recover").want(3)
		if s := l.wantVerdict(verdict.Fail, "never-published", "body-changed"); s.Counts.Unexpected != 2 {
			l.Errorf("got %+v", s.Counts)
		}
	})
	l.step("clean needs no state, and leaves the results", func(l lab) {
		l.check(os.RemoveAll(l.out("..", "state")))
		l.run("publish").want(1, "does not hold its history")
		l.run("clean", "clean").want(0, "3 containers", "nothing to remove")
		l.wantNothingLeft()
		l.wantVerdict(verdict.Fail)
	})
}

func wantPrivate(l lab) {
	a := l.access()
	if _, err := amqp.Dial("amqp://guest:guest@" + a.amqp); !errors.Is(err, amqp.ErrCredentials) {
		l.Errorf("guest got %v", err)
	}
	for binding := range strings.Lines(l.docker("port", l.container("mq2"))) {
		if !strings.Contains(binding, "-> 127.0.0.1:") {
			l.Errorf("a port is open beyond loopback: %s", binding)
		}
	}
	request, err := http.NewRequestWithContext(l.Context(), http.MethodGet, a.management+"/api/whoami", nil)
	l.check(err)
	request.SetBasicAuth(a.user, a.password)
	response, err := http.DefaultClient.Do(request)
	l.check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		l.Errorf("the management login got %s", response.Status)
	}
}

func TestTargetsCompose(t *testing.T) {
	l := newLab(t)
	l.step("as parallel dependencies", func(l lab) {
		l.inProcess()
		mg.CtxDeps(l.Context(), targets.Cluster, targets.Publish)
		l.run("status").want(0, "holds 1000 messages")
	})
	l.step("across a clean", func(l lab) {
		l.run("publish", "clean", "recover").want(0, "r1-1001 to", "start a new cluster")
		l.wantFailover(1000, "stop")
		l.wantRunning(2)
	})
	l.step("and a failure removes the cluster", func(l lab) {
		l.run("cluster", "publish").want(0)
		l.meddle(func(channel *amqp.Channel) error {
			_, err := channel.QueueDelete(verifyQueue, false, false, false)
			return err
		})
		l.run("recover").want(3, "1000 lost", "the queue was deleted")
		l.wantNothingLeft()
	})
}
