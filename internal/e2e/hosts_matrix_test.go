//go:build matrix

package e2e_test

import (
	"strings"
	"syscall"
	"testing"
)

func TestCleanUpOnSeveralHosts(t *testing.T) {
	needRoot(t)
	t.Parallel()
	l, hosts := newLab(t).inSwarm()
	l.step("two hosts get a warning, and an interruption brings the one that is cut off back", func(l lab) {
		l = l.with("QG_HOSTS=" + strings.Join(hosts[:2], ","))
		l.run("scenario", "host-loss").until("will hold a majority").until("after the host-loss").signal(syscall.SIGTERM).want(1)
		l.wantNothingLeftOn(hosts)
	})
	l.step("the phases find each node, and clean names a host that is away", func(l lab) {
		l.run("publish").want(0)
		l.run("status").want(0, "mq3 on "+hosts[2])
		l.run("recover").want(0)
		last := l.with("QUORUMGATE_HOST=" + hosts[2])
		last.start("sh", "-c", `eval "$QG_HOST_CUT"`).want(0)
		l.run("clean").want(1, hosts[2]+" does not answer", "QG_HOSTS=")
		l.with("DOCKER_HOST=" + hosts[1]).wantRunning(0)
		last.start("sh", "-c", `eval "$QG_HOST_RESTORE"`).want(0)
		l.run("clean").want(0)
		l.wantNothingLeftOn(hosts)
	})
}
