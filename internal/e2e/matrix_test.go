//go:build matrix

package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

func TestMatrix(t *testing.T) {
	for _, series := range []string{"4.3", "4.0", "3.10"} {
		for _, nodes := range []string{"3", "5", "7"} {
			t.Run(series+"/"+nodes, func(t *testing.T) {
				l := newLab(t, "QG_VERSION="+series, "QG_NODES="+nodes)
				l.run("verify").want(0)
				l.wantFailover(1000, "stop")
				l.run("features").want(0)
				l.run("scenario", "faults,controls,chain,patterns,costs").wait()
				l.wantNothingLeft()
				for _, s := range l.verdict().Scenarios {
					switch {
					case slices.ContainsFunc(s.Findings, isKnownLoss):
						t.Logf("%s met a defect of RabbitMQ %s, and lost %d messages", s.Name, s.Broker, s.Counts.Lost)
					case s.Outcome != verdict.Pass:
						t.Errorf("%s: %s: %+v", s.Name, s.Outcome, s.Findings)
					}
				}
			})
		}
	}
}

// isKnownLoss is true where failing the broker is the right verdict.
func isKnownLoss(f verdict.Finding) bool {
	return f.Rule == verdict.ConfirmedLost && strings.Contains(f.Remedy, "known defect")
}

func TestMatrixOfModels(t *testing.T) {
	for _, series := range []string{"4.3", "4.0", "3.10"} {
		t.Run(series, func(t *testing.T) { compareModels(t, series, 12) })
	}
}

func TestMatrixOfCosts(t *testing.T) {
	all := newLab(t).wantPasses("costs", 4, "99th percentile", "no mirrored queues")
	for name, measures := range map[string]int{"confirm-cost": 3, "disk-cost": 2, "memory-cost": 3} {
		if halves := all[name].Halves; len(halves) != 3 || slices.ContainsFunc(halves, func(h verdict.Half) bool { return len(h.Measures) != measures }) {
			t.Errorf("%s: got %+v", name, halves)
		}
	}
	// Three members each write every copy, so this is a floor, and no matter of speed.
	if quorum := all["disk-cost"].Halves[2]; quorum.Measures[0].Value < 3 || quorum.Measures[1].Value < 30 {
		t.Errorf("got %+v", quorum.Measures)
	}
}

func TestMatrixSplitsTwoNodesFromThreeOnMnesia(t *testing.T) {
	s := newLab(t, "QG_NODES=5", "QG_VERSION=4.0").wantScenarios("partition-follower", 1)["partition-follower"]
	split := slices.ContainsFunc(s.Findings, func(f verdict.Finding) bool { return f.Rule == "metadata-split" })
	if len(s.Faults[0].Nodes) != 2 || !split {
		t.Errorf("got %+v", s)
	}
}

func TestMatrixRefusesAnImageOfAnotherSeries(t *testing.T) {
	l := newLab(t)
	l.with("QG_VERSION=4.0", "QG_IMAGE="+l.image("4.3")).run("verify").want(1, "QG_VERSION asks for 4.0", "holds RabbitMQ 4.3.")
	l.wantNothingLeft()
}
