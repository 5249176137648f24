package judge

import (
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// closeQueue writes off what is still awaited, if the queue is proven drained
// or gone. That is final: no later run on the same round can undo a loss.
func (l *ledger) closeQueue(e history.Event) {
	q := l.queue(e.Queue)
	if e.Kind == history.Drained {
		if q.badDrain = l.flawOfDrain(q, e); q.badDrain != "" {
			q.closing = nil
			return
		}
	}
	q.closing = &e
	for _, a := range q.accounts {
		if a.confirmed && !a.delivered() && !a.lost {
			a.lost = true
			l.counts.Lost++
			q.lost.add(l.example(a.id, history.Confirm, a.confirmedBy.Value(), a.confirmedAt))
		}
	}
}

// flawOfDrain says why the evidence does not prove the queue empty, or nothing if it does.
func (l *ledger) flawOfDrain(q *queue, e history.Event) string {
	up := slices.Compact(slices.Sorted(slices.Values(e.Drain.Up)))
	marker := q.byID[e.Drain.Marker]
	switch {
	case len(up) < quorum.Majority(q.members):
		return fmt.Sprintf("only %d of %d members were up", len(up), q.members)
	case e.Raft == nil || !slices.Contains(up, e.Raft.Leader):
		return "no member that was up led it"
	case e.Drain.Consumers != 0:
		return "another consumer was attached to it"
	case e.Drain.Held != 0:
		return fmt.Sprintf("its leader still held %s", count(e.Drain.Held, "message"))
	case marker == nil || marker != q.lastSent:
		return "the marker was not the last message sent"
	case !marker.confirmed:
		return "the marker was not confirmed"
	case !marker.delivered():
		return "the marker did not arrive"
	}
	return ""
}
