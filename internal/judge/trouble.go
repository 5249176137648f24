package judge

import (
	"maps"
	"slices"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// A remedy that met no trouble proves nothing. Each of these proofs wants one kind to have happened.

func (l *ledger) wantTrouble(happened bool, otherwise string) []verdict.Finding {
	if happened {
		return nil
	}
	return l.doubt("trouble-missed", otherwise, runAgain)
}

func leaderStruck(l *ledger) []verdict.Finding {
	return l.wantFault("struck the queue's leader with messages at stake", func(f *fault) bool {
		return f.bit() && f.struck(f.before.Leader) && f.backlog+f.inFlight > 0
	})
}

func publishRefused(l *ledger) []verdict.Finding {
	return l.wantTrouble(l.counts.Refused > 0, "no publish was returned or nacked")
}

func confirmUnclear(l *ledger) []verdict.Finding {
	return l.wantTrouble(l.counts.Unknown > 0, "every publish was answered")
}

func deliveredTwice(l *ledger) []verdict.Finding {
	return l.wantTrouble(l.counts.Redelivered+l.counts.Republished > 0, "no message arrived twice")
}

func consumerCutOff(l *ledger) []verdict.Finding {
	return l.wantTrouble(slices.ContainsFunc(l.workers, func(w *worker) bool { return w.cutOff }), "no consumer died, or lost its connection while it held messages")
}

func someWorkFailed(l *ledger) []verdict.Finding {
	return l.wantTrouble(l.anyWork(func(w *work) bool { return w.failures > 0 }), "the work failed on no message")
}

func someParked(l *ledger) []verdict.Finding {
	return l.wantTrouble(l.counts.Parked > 0, "no message was found in a side queue")
}

func targetAway(l *ledger) []verdict.Finding {
	return l.wantTrouble(l.anyWork(func(w *work) bool { return w.rejectedInOutage }), "no message was rejected while its dead-letter queue was away")
}

// retriesSpanFault wants a retry that was waiting out its delay when the fault began.
func retriesSpanFault(l *ledger) []verdict.Finding {
	f := l.lastFault()
	spans := func(r *retry) bool { return f != nil && r.sent < f.at && r.returned > f.at }
	return l.wantTrouble(l.anyWork(func(w *work) bool { return slices.ContainsFunc(slices.Collect(maps.Values(w.retries)), spans) }),
		"no retry was waiting when the fault came")
}

// parkedReturn wants messages to have been taken from a side queue, and none left there.
func parkedReturn(l *ledger) []verdict.Finding {
	return l.wantTrouble(l.counts.Parked == 0 && l.anyWork(func(w *work) bool { return w.copiesAside > 0 }), "not every parked message was sent back to its queue")
}

// publishersBlocked wants the broker to say that it blocks, and to confirm nothing for a while, until the alarm ends.
func publishersBlocked(l *ledger) []verdict.Finding {
	return l.wantFault("raised an alarm that blocked the publishers", func(f *fault) bool {
		return f.Kind.Blocks() && l.blocked && f.heal != nil && f.heal.unanswered > 0 && f.heal.silence.Duration() >= shortestWatch
	})
}
