//go:build matrix

package e2e_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

func victims(s verdict.Scenario) (all []string) {
	for _, f := range s.Faults {
		all = append(all, f.Kind+" "+strings.Join(f.Nodes, " "))
	}
	return all
}

func TestASeedRepeatsTheScheduleWhateverRanBefore(t *testing.T) {
	t.Parallel()
	l := newLab(t, "QG_SEED=20")
	second := victims(l.wantScenarios("leader-kill,random", 2)["random"])
	if diff := cmp.Diff(second, victims(l.wantScenarios("random", 1)["random"])); diff != "" {
		t.Errorf("(-after another +alone):\n%s", diff)
	}
}

func TestOtherInterruptedFaultsLeaveNothing(t *testing.T) {
	t.Parallel()
	newLab(t).wantInterruptionToLeaveNothing("majority-gone", "after the destroy")
	newLab(t).wantInterruptionToLeaveNothing("memory-alarm", "after the memory-alarm")
}

func TestASuspendedRunIsNotBlamedOnTheBrokers(t *testing.T) {
	l := newLab(t, "QG_MAX_GAP=3s", "QG_TIMING=fast")
	p := l.run("scenario", "partition-follower").until("after the partition").signal(syscall.SIGSTOP)
	time.Sleep(4 * time.Second) // the gap itself
	p.signal(syscall.SIGCONT).want(1, "had no CPU")
	l.wantVerdict(verdict.Inconclusive, "gap-not-measured")
}

func TestAQueueThatVanishesInAFaultIsLost(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	p := l.run("scenario", "rolling-restart").until("after the stop of mq2") // status then names mq1, which is up
	l.meddle(func(channel *amqp.Channel) error {
		_, err := channel.QueueDelete("quorumgate.rolling-restart", false, false, false)
		return err
	})
	p.want(3, "no longer know the queue")
	l.wantVerdict(verdict.Fail, "confirmed-lost")
}

func TestARunWhoseOnlyScenarioIsSkippedProvesNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t, "QG_CONF=rabbitmq.conf")
	l.write("rabbitmq.conf", refuseTransientQueues)
	l.run("scenario", "transient-queue").want(1, "SKIPPED", "refuses a queue that is not durable")
	if v := l.verdict(); v.Outcome != verdict.Inconclusive || len(v.Scenarios) != 0 || !slices.Equal(v.Skipped, []string{"transient-queue"}) {
		t.Errorf("got %+v", v)
	}
	l.wantNothingLeft()
}

func TestRollingUpgrade(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	current := l.image("4.3")
	// No supported pair of releases can be built from Debian's packages, so this is a second image of the same one.
	twin, container := "quorumgate-"+l.name, l.docker("create", "--label=quorumgate.cluster="+l.name, current)
	l.docker("commit", container, twin)
	t.Cleanup(func() { l.docker("rmi", twin) })
	l.docker("rm", "-v", container)
	s := l.with("QG_UPGRADE_FROM="+twin).wantScenarios("rolling-upgrade", 1)["rolling-upgrade"]
	if s.Image != twin || s.UpgradedTo.Image != current || len(s.Faults) != 3 {
		t.Errorf("got %+v", s)
	}
	if log := l.read(l.out("rolling-upgrade", "mq2.log")); strings.Contains(log, "Created user") || !strings.Contains(log, "Server startup complete") {
		t.Error("mq2 did not start on its old storage")
	}
}
