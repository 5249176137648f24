package judge

import (
	"slices"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// leaderReplaced wants a fault that took the leader away while it held confirmed messages.
func leaderReplaced(l *ledger) []verdict.Finding {
	if slices.ContainsFunc(l.faults, func(f *fault) bool { return f.replacedLeader() && f.backlog > 0 }) {
		return nil
	}
	return l.doubt("no-failover",
		"no fault is proven to have replaced the leader, in a higher term, while it held confirmed messages",
		"Publish, and then stop the leader.")
}

// drainedBySurvivors wants the queue read while the last fault was still in force.
func drainedBySurvivors(l *ledger) []verdict.Finding {
	f := l.lastFault()
	for _, q := range l.queues {
		if q.closing == nil || q.closing.Drain == nil {
			continue // confirmedIsDelivered speaks of these
		}
		if f == nil || !f.bit() || f.heal != nil || f.at > q.closing.At || slices.ContainsFunc(q.closing.Drain.Up, f.struck) {
			return l.doubt("fault-not-in-force",
				"queue "+q.name+" was not drained while the nodes that were struck were away",
				"Leave them down until the queue has been read.")
		}
	}
	return nil
}
