package judge

import (
	"fmt"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// prefetchHolds holds if a consumer reached its limit, and none went past it.
func prefetchHolds(l *ledger) []verdict.Finding {
	var findings []verdict.Finding
	reached := false
	for _, w := range l.workers {
		reached = reached || w.limit > 0 && w.mostHeld >= w.limit
		if w.excess.total > 0 {
			findings = append(findings, w.excess.damage(verdict.PrefetchExceeded, l.queues[0],
				fmt.Sprintf("%s held %d deliveries, and its limit is %d", w.name, w.mostHeld, w.limit),
				"Send basic.qos before basic.consume, on every new channel.")...)
		}
	}
	if !reached {
		return l.doubt("trouble-missed", "no consumer was given as much as its prefetch limit", runAgain)
	}
	return findings
}
