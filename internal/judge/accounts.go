package judge

import (
	"slices"
	"unique"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// queue holds the accounts of the messages that were sent to one queue.
type queue struct {
	name    string
	ref     topology.Ref
	members int
	nodes   []quorum.Node
	// main is the queue itself, or the one that a side queue serves.
	main  *queue
	sides []*queue

	accounts []*account
	byID     map[history.MessageID]*account
	lastSent *account
	// awaited counts the messages that are confirmed and not delivered yet, and failing those whose last try failed.
	awaited, failing int

	strangers, altered, misrouted, copied, lost sample
	// closing is the Drained or Gone event that no publish has followed.
	closing *history.Event
	// badDrain says why the last claim of a drain did not hold.
	badDrain string
	trial    trial
	use      use
}

// account is what happened to one message in one queue.
type account struct {
	id        history.MessageID
	publisher unique.Handle[string]
	// node and at are those of the first confirm, or until then of the first publish.
	node    unique.Handle[quorum.Node]
	at      history.Offset
	work    *work
	passage *passage
	digest  history.Digest
	number  int32
	// unanswered counts the attempts with neither a confirm nor a refusal.
	unanswered int32
	// arrived has a bit for each attempt that was delivered, and fresh for each that was so with no redelivered flag.
	arrived, fresh                             uint32
	effects                                    int32
	confirmed, refused, lost, released, parked bool
}

// route is the only scope in which a queue keeps order: one publisher, as one consumer sees it.
type route struct {
	publisher unique.Handle[string]
	consumer  string
	queue     *queue
}

func (a *account) delivered() bool { return a.arrived != 0 }

func (l *ledger) queue(vhost, name string) *queue {
	ref := topology.Ref{VHost: vhost, Name: name}
	q := l.byName[ref]
	if q == nil {
		q = &queue{name: name, ref: ref, members: l.header.Cluster.Nodes, byID: map[history.MessageID]*account{}}
		q.main, l.byName[ref] = q, q
		l.queues = append(l.queues, q)
	}
	return q
}

func (l *ledger) declare(e history.Event) {
	q := l.queue(e.VHost, e.Queue)
	if q.members, q.nodes = len(e.Nodes), e.Nodes; e.Serves != "" && e.Serves != e.Queue {
		q.main = l.queue(e.VHost, e.Serves)
		q.main.sides = append(q.main.sides, q)
	}
}

// find returns the account that a message in q belongs to, if any, and the queue that keeps it.
func (q *queue) find(id history.MessageID) (*account, *queue) {
	if a := q.byID[id]; a != nil {
		return a, q
	}
	return q.main.byID[id], q.main
}

// destinations yields the queues that a message is meant for.
func (l *ledger) destinations(e history.Event, yield func(*queue)) {
	if e.Route == nil {
		yield(l.queue(e.VHost, e.Queue))
		return
	}
	if len(e.Route.Queues) == 0 && l.app != nil {
		yield(l.queue(e.VHost, nowhere))
	}
	for _, name := range e.Route.Queues {
		yield(l.queue(e.VHost, name))
	}
}

func (l *ledger) publish(e history.Event) {
	l.destinations(e, func(q *queue) {
		a := q.byID[e.ID]
		if a == nil {
			l.messages++
			a = &account{id: e.ID, digest: e.Digest, number: l.messages, publisher: unique.Make(e.Client), node: unique.Make(e.Node), at: e.At}
			q.byID[e.ID] = a
			q.accounts = append(q.accounts, a)
		}
		if a.digest != e.Digest {
			l.contradict("%q is published with two different bodies", e.ID)
		}
		a.unanswered++
		q.lastSent, q.closing = a, nil
		a.work.noteRetry(e)
		l.noteProbe(q, a, e.Kind)
	})
	l.counts.Unknown++
	l.inFlight++
	l.watchPublish(e)
}

func (l *ledger) answer(e history.Event) {
	sound := true
	l.destinations(e, func(q *queue) {
		a := q.byID[e.ID]
		if a == nil || a.unanswered == 0 {
			sound = false
			return
		}
		l.noteProbe(q, a, e.Kind)
		if a.unanswered--; e.Kind == history.Refuse {
			a.refused = true
		} else {
			l.confirm(q, a, e)
		}
	})
	if !sound {
		l.contradict("%q has a %s with no publish before it", e.ID, e.Kind)
		return
	}
	l.counts.Unknown--
	l.inFlight--
	if e.Kind == history.Refuse {
		l.counts.Refused++
		return
	}
	l.counts.Confirmed++
	l.gaps.follow(e)
	l.watchConfirm(e)
}

func (l *ledger) confirm(q *queue, a *account, e history.Event) {
	l.noteWrite(a)
	if a.confirmed {
		return
	}
	a.confirmed, a.node, a.at = true, unique.Make(e.Node), e.At
	if !a.delivered() {
		q.awaited++
		q.closing = nil
	}
}

func (l *ledger) deliver(e history.Event) {
	q := l.queue(e.VHost, e.Queue)
	a, keeper := q.find(e.ID)
	if l.noteRead(q, a); a == nil && l.claims(history.QueuesSurvive) && l.sentElsewhere(e) {
		return // the broker dead-lettered it by itself
	}
	if a == nil || a.digest != e.Digest {
		l.deliverUnexpected(q, e, a != nil)
		return
	}
	attempt := uint32(1) << min(max(e.Resend, 0), 31)
	switch {
	case !a.delivered():
		l.counts.Delivered++
		if a.confirmed {
			keeper.awaited--
		}
		l.checkOrder(route{a.publisher, e.Client, q}, a.number)
	case keeper != q || e.Position != nil: // the broker moved it, or a stream is read again: no duplicate
	case a.arrived&attempt != 0:
		l.counts.Redelivered++
		l.course.duplicates.add(l.exampleOf(e))
	default:
		l.counts.Republished++
		l.course.duplicates.add(l.exampleOf(e))
	}
	a.arrived |= attempt
	if keeper != q {
		l.deliverAside(a, e)
	} else if !e.Redelivered {
		if a.fresh&attempt != 0 {
			q.copied.add(l.exampleOf(e))
		}
		a.fresh |= attempt
	}
	l.deliverToWorker(keeper, a, e)
	l.deliverFromStream(e)
}

func (l *ledger) deliverUnexpected(q *queue, e history.Event, known bool) {
	l.counts.Unexpected++
	kind := &q.strangers
	switch {
	case known:
		kind = &q.altered
	case l.claims(history.RoutedExactly) && l.sentElsewhere(e):
		kind = &q.misrouted
	}
	kind.add(l.exampleOf(e))
}

func (l *ledger) sentElsewhere(e history.Event) bool {
	return slices.ContainsFunc(l.queues, func(q *queue) bool { return q.byID[e.ID] != nil && q.byID[e.ID].digest == e.Digest })
}

func (l *ledger) checkOrder(by route, number int32) {
	if number < l.furthest[by] {
		l.counts.OutOfOrder++
		return
	}
	l.furthest[by] = number
}
