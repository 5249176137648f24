package e2e_test

import (
	"database/sql"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/features"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const refuseTransientQueues = "deprecated_features.permit.transient_nonexcl_queues = false\n"

func TestChainAndPatterns(t *testing.T) {
	t.Parallel()
	// Builds of 4.3 differ in whether they allow transient queues by default.
	l := newLab(t, "QG_CONF=rabbitmq.conf", "QG_TIMING=fast")
	l.write("rabbitmq.conf", strings.Replace(refuseTransientQueues, "false", "true", 1))
	all := l.wantPasses("chain,patterns", 17, "mistake  no-ack=true", "remedy   no-ack=false")
	l.step("each mistake does damage, and each remedy none", func(l lab) {
		pairs := 0
		for _, s := range all {
			pairs += min(1, len(s.Halves))
			for _, half := range s.Halves {
				c := half.Counts
				damaged := c.Lost+c.Unstored+c.Unhandled+c.Doubled > 0 || half.Expects == verdict.PoisonUnparked && c.Parked == 0
				if damaged != (half.Role == verdict.Mistake) || half.Setting == "" {
					l.Errorf("%s: %+v", s.Name, half)
				}
			}
		}
		if pairs != 11 {
			l.Errorf("%d scenarios are pairs", pairs)
		}
	})
	l.step("the effects are those in the database", func(l lab) {
		for _, half := range all["duplicate-effect"].Halves {
			db, err := sql.Open("sqlite", l.out("duplicate-effect", half.Name+"-effects.db"))
			l.check(err)
			var rows, messages int
			l.check(db.QueryRow(`SELECT count(*), count(DISTINCT message_id) FROM effects`).Scan(&rows, &messages))
			l.check(db.Close())
			if rows != half.Counts.Effects || rows-messages != half.Counts.Doubled {
				l.Errorf("%s has %d rows of %d messages, and the verdict %+v", half.Name, rows, messages, half.Counts)
			}
		}
	})
	l.wantJudgeToAgree()
	l.step("a remedy that loses a dead letter fails", func(l lab) {
		path := l.out("reject-no-dlx", "history.jsonl")
		kept := slices.DeleteFunc(slices.Collect(strings.Lines(l.read(path))), func(line string) bool {
			return strings.Contains(line, `"parked"`) && strings.Contains(line, `"m-5"`)
		})
		l.check(os.WriteFile(path, []byte(strings.Join(kept, "")), 0o600))
		l.run("judge", l.out()).want(3, "fail: reject-no-dlx", `"m-5"`)
	})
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

func TestCosts(t *testing.T) {
	t.Parallel()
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

func TestFeaturesDifferBySeries(t *testing.T) {
	t.Parallel()
	type cells map[string]string
	for series, want := range map[string]map[cluster.QueueType]cells{
		"4.3": {
			cluster.Quorum:  {"exclusive": "no: refused", "poison handling": "yes: a limit of 20 by default", "global prefetch": "no: acts per consumer"},
			cluster.Classic: {"per-message persistence": "yes", "overflow reject-publish-dlx": "yes"},
		},
		"3.10": {
			cluster.Quorum:   {"message priority": "no: ignored", "poison handling": "yes: no limit by default", "overflow reject-publish-dlx": "no: acts as drop-head"},
			cluster.Mirrored: {"membership changes": "yes: by policy", "global prefetch": "yes"},
			cluster.Classic:  {"lazy storage": "yes: with x-queue-mode=lazy", "non-durable": "yes"},
		},
	} {
		t.Run(series, func(t *testing.T) {
			l := newLab(t, "QG_VERSION="+series)
			l.run("features").want(0, "queue TTL")
			l.wantNothingLeft()
			var table features.Table
			l.check(json.Unmarshal([]byte(l.read(l.out("features.json"))), &table))
			if len(table.Types) != len(want) {
				t.Fatalf("the columns are %v", table.Types)
			}
			for kind, cells := range want {
				for feature, text := range cells {
					row := table.Rows[slices.IndexFunc(table.Rows, func(row features.Row) bool { return row.Feature == feature })]
					if got := row.Cells[kind].String(); got != text {
						t.Errorf("%s on %s: got %q, want %q", feature, kind, got, text)
					}
				}
			}
		})
	}
}
