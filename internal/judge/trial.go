package judge

import (
	"unique"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
)

const (
	// A message's TTL runs from when the queue got it, which is before we have its confirm.
	confirmSlack history.Offset = 1_000_000
	// messageBytes is more than a rehearsal's message counts for against a limit in bytes.
	messageBytes = 400
)

// trial is what a rehearsal learns of one of the user's queues. Its Queue is nil for any other.
type trial struct {
	*topology.Queue
	// excuse says why it could not be put to the test.
	excuse string
	// probes holds the best answer that it gave to a new message under each fault.
	probes map[*fault]history.Kind
	// readAfterCrash is true if the last fault left it a message. reads counts all that it delivered after that.
	readAfterCrash      bool
	reads, deadLettered int
	// dropped are the dead letters that had nowhere to go.
	dropped sample
}

func (l *ledger) noteProbe(q *queue, a *account, answer history.Kind) {
	f := l.lastFault()
	if q.trial.Queue == nil || f == nil || !f.proven || f.heal != nil || a.number <= f.writes.after {
		return
	}
	if q.trial.probes == nil {
		q.trial.probes = map[*fault]history.Kind{}
	}
	if best := q.trial.probes[f]; best == "" || best != history.Confirm && answer != history.Publish {
		q.trial.probes[f] = answer
	}
}

func (l *ledger) noteRead(q *queue, a *account) {
	if f := l.lastFault(); f != nil {
		q.trial.reads++
		q.trial.readAfterCrash = q.trial.readAfterCrash || a != nil && a.confirmed && a.at < f.at
	}
}

// deadLetter makes each queue on the route owe the message, as if it had confirmed it.
func (l *ledger) deadLetter(e history.Event) {
	if l.app != nil {
		l.contradict("an application's history has a %q event", e.Kind)
		return
	}
	source := l.queue(e.VHost, e.Queue)
	if source.trial.deadLettered++; len(e.Route.Queues) == 0 {
		source.trial.dropped.add(l.exampleOf(e))
		l.counts.Lost++
	}
	l.destinations(e, func(q *queue) {
		if q.byID[e.ID] == nil {
			a := &account{id: e.ID, digest: e.Digest, confirmed: true, publisher: unique.Make(e.Client), node: unique.Make(e.Node), at: e.At}
			q.byID[e.ID], q.accounts, q.closing = a, append(q.accounts, a), nil
			q.awaited++
		}
	})
}

// mayRelease is true if the queue's own settings explain why a message was not in it when it was closed.
func (t *trial) mayRelease(a *account, closing history.Event) bool {
	if t.Queue == nil {
		return false
	}
	expired := t.TTL != nil && int64(closing.At-a.at+confirmSlack)/1000 >= *t.TTL
	// A full queue of any kind can turn a dead letter away, which has no number.
	return expired || (t.Overflow == topology.DropHead || a.number == 0) && t.wasFull() && closing.Kind == history.Drained || t.hasExpired(closing)
}

// wasFull is true if the queue had as much as its limit allows when it was read. The marker is no part of that.
func (t *trial) wasFull() bool {
	held := int64(t.reads - 1)
	return t.MaxLength != nil && held >= *t.MaxLength || t.MaxBytes != nil && held > 0 && (held+1)*messageBytes > *t.MaxBytes
}

// hasExpired is true if the queue is gone, and its x-expires may have done that.
func (t *trial) hasExpired(closing history.Event) bool {
	return closing.Kind == history.Gone && t.Expires != nil && int64(closing.At)/1000 >= *t.Expires
}
