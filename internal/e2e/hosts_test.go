package e2e_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// inSwarm is the lab among three engines of ci/swarm.sh, which go with the test.
func (l lab) inSwarm() (_ lab, hosts []string) {
	l = l.with("QG_IMAGE=" + l.image("4.3"))
	swarm := l.start(filepath.Join(checkout, "ci/swarm.sh"), "sh", "-c", `env | grep -E '^(QG_HOST|SWARM_PID)'; echo ready; exec sleep 3600`).until("ready")
	for line := range strings.Lines(swarm.output) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), "="); name {
		case "SWARM_PID":
			l.through = []string{"nsenter", "--net", "--target", value}
		case "QG_HOSTS":
			hosts = strings.Fields(value)
			fallthrough
		case "QG_HOST_CUT", "QG_HOST_RESTORE":
			l = l.with(name + "=" + value)
		}
	}
	return l, hosts
}

func TestOnThreeHosts(t *testing.T) {
	needRoot(t)
	t.Parallel()
	l, hosts := newLab(t).inSwarm()
	on := func(l lab, host string) lab { return l.with("DOCKER_HOST=" + host) }
	wantAllClean := func(l lab) {
		for _, host := range hosts {
			on(l, host).wantNothingLeft()
		}
	}
	l.step("a host is lost, and other faults work as on one", func(l lab) {
		output := l.run("scenario", "host-loss,partition-leader,leader-kill").want(0, "copying", "share one machine")
		if s := l.wantVerdict(verdict.Pass); s.Hosts != 3 || s.Faults[0].LeaderBefore != "mq3" || strings.Contains(output, "survival of a host failure") {
			l.Errorf("got %+v:\n%s", s, output)
		}
		wantAllClean(l)
	})
	l.step("two hosts get a warning, and an interruption brings the one that is cut off back", func(l lab) {
		l = l.with("QG_HOSTS=" + strings.Join(hosts[:2], ","))
		l.run("scenario", "host-loss").until("will hold a majority").until("after the host-loss").signal(syscall.SIGTERM).want(1)
		wantAllClean(l)
	})
	l.step("the phases find each node, and clean names a host that is away", func(l lab) {
		l.run("publish").want(0)
		l.run("status").want(0, "mq3 on "+hosts[2])
		l.run("recover").want(0)
		last := l.with("QUORUMGATE_HOST=" + hosts[2])
		last.start("sh", "-c", `eval "$QG_HOST_CUT"`).want(0)
		l.run("clean").want(1, hosts[2]+" does not answer", "QG_HOSTS=")
		on(l, hosts[1]).wantRunning(0)
		last.start("sh", "-c", `eval "$QG_HOST_RESTORE"`).want(0)
		l.run("clean").want(0)
		wantAllClean(l)
	})
	l.wantNothingLeft() // on the machine's own engine
}
