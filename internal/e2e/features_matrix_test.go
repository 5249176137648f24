//go:build matrix

package e2e_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/features"
)

// cells are some of a column's texts, by feature.
type cells map[string]string

func TestFeatures(t *testing.T) {
	t.Parallel()
	newLab(t).wantFeatures(map[cluster.QueueType]cells{
		cluster.Quorum:  {"exclusive": "no: refused", "poison handling": "yes: a limit of 20 by default", "global prefetch": "no: acts per consumer"},
		cluster.Classic: {"per-message persistence": "yes", "overflow reject-publish-dlx": "yes"},
	})
}

func (l lab) wantFeatures(want map[cluster.QueueType]cells) {
	l.Helper()
	l.run("features").want(0, "queue TTL")
	l.wantNothingLeft()
	var table features.Table
	l.check(json.Unmarshal([]byte(l.read(l.out("features.json"))), &table))
	if len(table.Types) != len(want) {
		l.Fatalf("the columns are %v", table.Types)
	}
	for kind, cells := range want {
		for feature, text := range cells {
			row := table.Rows[slices.IndexFunc(table.Rows, func(row features.Row) bool { return row.Feature == feature })]
			if got := row.Cells[kind].String(); got != text {
				l.Errorf("%s on %s: got %q, want %q", feature, kind, got, text)
			}
		}
	}
}

func TestFeaturesOfTheOldestSeries(t *testing.T) {
	newLab(t, "QG_VERSION=3.10").wantFeatures(map[cluster.QueueType]cells{
		cluster.Quorum:   {"message priority": "no: ignored", "poison handling": "yes: no limit by default", "overflow reject-publish-dlx": "no: acts as drop-head"},
		cluster.Mirrored: {"membership changes": "yes: by policy", "global prefetch": "yes"},
		cluster.Classic:  {"lazy storage": "yes: with x-queue-mode=lazy", "non-durable": "yes"},
	})
}
