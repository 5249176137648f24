package judge

import (
	"fmt"
	"math"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// ttlSlack is what a TTL can fall short by, since the broker counts whole milliseconds on a clock of its own.
const ttlSlack history.Offset = 10_000

const lateFactor = 3

// retriesBackOff holds if each message that failed came back once for each of
// the header's delays, never sooner than that, and was then parked.
func retriesBackOff(l *ledger) []verdict.Finding {
	delays := l.header.Delays
	shortest := slices.Repeat([]history.Offset{math.MaxInt64}, len(delays))
	flaws := map[*account]string{}
	first := ""
	for q, a := range l.eachAccount {
		if a.work == nil || a.work.failures == 0 {
			continue
		}
		if flaws[a] = flawOfRetries(a, delays, shortest, q.closed()); first == "" {
			first = flaws[a]
		}
	}
	findings := l.damageWhere(func(_ *queue, a *account) bool { return flaws[a] != "" }, verdict.BackoffBroken, "did not keep to the schedule: "+first,
		"Give each attempt a delay queue of its own, with its delay as x-message-ttl, and carry the count in a header.")
	if len(findings) > 0 {
		return findings
	}
	if len(delays) == 0 {
		return l.doubt("history-inconsistent", "the header has no delays", runAgain)
	}
	// A fault or a busy machine can make any one retry late, but the quickest of each must be near its delay.
	for i, delay := range shortest {
		if delay >= lateFactor*delays[i] {
			return l.doubt("trouble-missed", fmt.Sprintf("no retry %d came within %d times its delay of %s", i+1, lateFactor, delays[i].Duration()), runAgain)
		}
		l.measures = append(l.measures, verdict.Measure{
			Name: fmt.Sprintf("shortest delay of retry %d, set to %s", i+1, delays[i].Duration()), Value: float64(millis(delay)), Unit: "ms",
		})
	}
	return nil
}

// flawOfRetries says how the message left the schedule, if it did. It lowers shortest to the delays that it had.
func flawOfRetries(a *account, delays, shortest []history.Offset, final bool) string {
	for i, delay := range delays {
		r := a.work.retries[i+1]
		switch {
		case (r == nil || r.returned == 0) && final:
			return fmt.Sprintf("%s never came back for retry %d", a.id, i+1)
		case r == nil || r.returned == 0:
			return ""
		case r.returned-r.sent < delay-ttlSlack:
			return fmt.Sprintf("%s came back for retry %d after %s, and the delay is %s", a.id, i+1, millis(r.returned-r.sent), delay.Duration())
		}
		shortest[i] = min(shortest[i], r.returned-r.sent)
	}
	switch last := a.work.retries[len(delays)+1]; {
	case last != nil && last.returned != 0:
		return fmt.Sprintf("%s came back after its last attempt", a.id)
	case !a.parked && final:
		return fmt.Sprintf("%s was not parked after its last attempt", a.id)
	}
	return ""
}
