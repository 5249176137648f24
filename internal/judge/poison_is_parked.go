package judge

import (
	"fmt"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// poisonIsParked holds if each message that failed is parked, after no more attempts than the header allows.
func poisonIsParked(l *ledger) []verdict.Finding {
	if l.header.MaxAttempts <= 0 {
		return l.doubt("history-inconsistent", "the header has no budget for attempts", runAgain)
	}
	unparked := func(q *queue, a *account) bool {
		return a.work != nil && a.work.failures > 0 && (a.work.failures > l.header.MaxAttempts || !a.parked && q.closed())
	}
	story := ""
	for q, a := range l.eachAccount {
		if unparked(q, a) {
			story = fmt.Sprintf("failed, and should be parked after %s: the last failed %s, and %s",
				count(l.header.MaxAttempts, "attempt"), count(a.work.failures, "time"), fateOfPoison(a))
		}
	}
	return l.damageWhere(unparked, verdict.PoisonUnparked, story,
		"Give a quorum queue x-delivery-limit and a dead-letter queue. From 4.3, requeue with basic.reject: a basic.nack does not count.")
}

func fateOfPoison(a *account) string {
	switch {
	case a.parked:
		return "was parked only then"
	case a.effects > 0:
		return "was still coming back when the run let it pass"
	}
	return "was then dropped"
}
