//go:build matrix

package e2e_test

import "testing"

func TestMatrix(t *testing.T) {
	for _, series := range []string{"4.3", "4.0", "3.10"} {
		for _, nodes := range []string{"3", "5", "7"} {
			t.Run(series+"/"+nodes, func(t *testing.T) {
				l := newLab(t, "QG_VERSION="+series, "QG_NODES="+nodes)
				l.run("verify").want(0)
				l.wantFailover(1000, "stop")
				l.wantScenarios("faults,controls", 19)
			})
		}
	}
}
