package e2e_test

import (
	"path/filepath"
	"strings"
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

func (l lab) wantNothingLeftOn(hosts []string) {
	l.Helper()
	for _, host := range hosts {
		l.with("DOCKER_HOST=" + host).wantNothingLeft()
	}
}

func TestAHostIsLostAndOtherFaultsWorkAsOnOne(t *testing.T) {
	needRoot(t)
	t.Parallel()
	l, hosts := newLab(t).inSwarm()
	output := l.run("scenario", "host-loss,partition-leader,leader-kill").want(0, "copying", "share one machine")
	if s := l.wantVerdict(verdict.Pass); s.Hosts != 3 || s.Faults[0].LeaderBefore != "mq3" || strings.Contains(output, "survival of a host failure") {
		t.Errorf("got %+v:\n%s", s, output)
	}
	l.wantNothingLeftOn(hosts)
	l.wantNothingLeft() // on the machine's own engine
}
