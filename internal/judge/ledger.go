package judge

import (
	"fmt"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// ledger is a history folded into accounts, in one pass.
type ledger struct {
	header history.Header
	counts verdict.Counts
	// queues are in the order of their first mention, so that findings have a stable order.
	queues []*queue
	byName map[string]*queue
	faults []*fault
	end    *history.Event
	// contradiction is the first thing that no real run could have recorded.
	contradiction string
}

// queue holds the accounts of the messages that were sent to one queue.
type queue struct {
	name     string
	accounts []*account
	byID     map[history.MessageID]*account
	lastSent *account
	// awaited counts the messages that are confirmed and not delivered yet.
	awaited int

	strangers, altered sample
	// closing is the Drained or Gone event that no publish has followed.
	closing *history.Event
	// badDrain says why the last claim of a drain did not hold.
	badDrain string
	lost     sample
}

// account is what happened to one message in one queue.
type account struct {
	id          history.MessageID
	confirmedBy quorum.Node
	confirmedAt history.Offset
	digest      history.Digest
	// unanswered counts the attempts with neither a confirm nor a refusal.
	unanswered int32
	// arrived has a bit for each attempt that was delivered.
	arrived                  uint32
	confirmed, refused, lost bool
}

func (a *account) delivered() bool { return a.arrived != 0 }

func newLedger(header history.Header) *ledger {
	return &ledger{header: header, byName: map[string]*queue{}}
}

func (l *ledger) enter(e history.Event) {
	if l.end != nil {
		l.contradict("a %q event follows the end", e.Kind)
	}
	switch e.Kind {
	case history.Publish:
		l.publish(e)
	case history.Confirm, history.Refuse:
		l.answer(e)
	case history.Deliver:
		l.deliver(e)
	case history.Drained, history.Gone:
		l.closeQueue(e)
	case history.Inject, history.Effect, history.Heal:
		l.followFault(e)
	case history.End:
		l.end = new(e)
	default: // the rest tells the story, and moves no account
	}
}

func (l *ledger) queue(name string) *queue {
	q := l.byName[name]
	if q == nil {
		q = &queue{name: name, byID: map[history.MessageID]*account{}}
		l.byName[name] = q
		l.queues = append(l.queues, q)
	}
	return q
}

func (l *ledger) publish(e history.Event) {
	q := l.queue(e.Queue)
	a := q.byID[e.ID]
	if a == nil {
		a = &account{id: e.ID, digest: e.Digest}
		q.byID[e.ID] = a
		q.accounts = append(q.accounts, a)
	}
	if a.digest != e.Digest {
		l.contradict("%q is published with two different bodies", e.ID)
	}
	a.unanswered++
	l.counts.Unknown++
	q.lastSent, q.closing = a, nil
}

func (l *ledger) answer(e history.Event) {
	q := l.queue(e.Queue)
	a := q.byID[e.ID]
	if a == nil || a.unanswered == 0 {
		l.contradict("%q has a %s with no publish before it", e.ID, e.Kind)
		return
	}
	a.unanswered--
	l.counts.Unknown--
	if e.Kind == history.Refuse {
		a.refused = true
		l.counts.Refused++
		return
	}
	l.counts.Confirmed++
	if a.confirmed {
		return
	}
	a.confirmed, a.confirmedBy, a.confirmedAt = true, e.Node, e.At
	if !a.delivered() {
		q.awaited++
		q.closing = nil
	}
}

func (l *ledger) deliver(e history.Event) {
	q := l.queue(e.Queue)
	a := q.byID[e.ID]
	if a == nil || a.digest != e.Digest {
		l.counts.Unexpected++
		kind := &q.altered
		if a == nil {
			kind = &q.strangers
		}
		kind.add(l.example(e.ID, e.Kind, e.Node, e.At))
		return
	}
	attempt := uint32(1) << min(max(e.Resend, 0), 31)
	switch {
	case !a.delivered():
		l.counts.Delivered++
		if a.confirmed {
			q.awaited--
		}
	case a.arrived&attempt != 0:
		l.counts.Redelivered++
	default:
		l.counts.Republished++
	}
	a.arrived |= attempt
}

func (l *ledger) contradict(format string, args ...any) {
	if l.contradiction == "" {
		l.contradiction = fmt.Sprintf(format, args...)
	}
}
