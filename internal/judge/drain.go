package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// closeQueue writes off what is still awaited, if the queue is proven drained
// or gone. That is final: no later run on the same round can undo a loss.
func (l *ledger) closeQueue(e history.Event) {
	q := l.queue(e.VHost, e.Queue)
	if e.Kind == history.Drained {
		if q.badDrain = l.flawOfDrain(q, e); q.badDrain != "" {
			q.closing = nil
			return
		}
	}
	if q.closing = &e; l.app != nil { // its messages may yet turn up in any other queue
		return
	}
	for _, keeper := range []*queue{q, q.main} {
		if !keeper.closed() {
			continue
		}
		for _, a := range keeper.accounts {
			if !a.confirmed || a.delivered() || a.lost || a.released {
				continue
			}
			if a.released = keeper.trial.mayRelease(a, e); !a.released {
				a.lost = true
				l.counts.Lost++
				keeper.lost.add(l.firstSeen(a))
			}
		}
	}
}

// closed is true if the queue is proven drained or gone, and after it each side queue that its messages can move to.
func (q *queue) closed() bool {
	return q.closing != nil && !slices.ContainsFunc(q.sides, func(side *queue) bool { return side.closing == nil || side.closing.At < q.closing.At })
}

// undrained doubts each queue that is not closed. Only then can anything be said of what never turned up.
func (l *ledger) undrained() (doubts []verdict.Finding) {
	for _, q := range l.queues {
		if !q.closed() && (l.app == nil || q.name != nowhere && len(q.accounts) > 0) {
			doubts = append(doubts, l.doubt("not-drained",
				fmt.Sprintf("queue %s is not proven drained: %s", q.name, cmp.Or(q.badDrain, "it was not read to its end")),
				"A drain needs a majority of the members up, and no other consumer.")...)
		}
	}
	return doubts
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
