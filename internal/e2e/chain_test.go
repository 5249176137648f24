package e2e_test

import (
	"database/sql"
	"os"
	"slices"
	"strings"
	"testing"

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
