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
