package judge

import (
	"fmt"
	"unique"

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
	// inFlight counts the publishes that a client is still waiting on.
	inFlight int
	// messages counts the accounts of all queues, and so numbers them.
	messages int32
	// furthest is the highest number that has first arrived by each route.
	furthest map[route]int32
	gaps     gaps
	warnings []verdict.Finding
	end      *history.Event
	// contradiction is the first thing that no real run could have recorded.
	contradiction string
}

// queue holds the accounts of the messages that were sent to one queue.
type queue struct {
	name     string
	members  int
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
	publisher   unique.Handle[string]
	confirmedBy unique.Handle[quorum.Node]
	confirmedAt history.Offset
	digest      history.Digest
	number      int32
	// unanswered counts the attempts with neither a confirm nor a refusal.
	unanswered int32
	// arrived has a bit for each attempt that was delivered.
	arrived                  uint32
	confirmed, refused, lost bool
}

// route is the only scope in which a queue keeps order: one publisher, as one consumer sees it.
type route struct {
	publisher unique.Handle[string]
	consumer  string
}

func (a *account) delivered() bool { return a.arrived != 0 }

func newLedger(header history.Header) *ledger {
	return &ledger{header: header, byName: map[string]*queue{}, furthest: map[route]int32{}}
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
	case history.Unknown:
		l.inFlight--
	case history.Deliver:
		l.deliver(e)
	case history.Declare:
		l.queue(e.Queue).members = len(e.Nodes)
	case history.Drained, history.Gone:
		l.closeQueue(e)
	case history.Inject:
		l.inject(e)
	case history.Struck, history.Elected, history.Effect:
		l.followFault(e)
	case history.Heal, history.Restored, history.Healed:
		l.followHeal(e)
	case history.TrafficOn, history.TrafficOff:
		l.gaps.follow(e)
	case history.Lapse:
		l.gaps.withMajority.lapsed += e.For
	case history.Stall:
		l.warnOfStall(e)
	case history.Split:
		l.warnOfSplit(e)
	case history.End:
		l.end = new(e)
	default: // the rest tells the story, and moves no account
	}
}

func (l *ledger) queue(name string) *queue {
	q := l.byName[name]
	if q == nil {
		q = &queue{name: name, members: l.header.Cluster.Nodes, byID: map[history.MessageID]*account{}}
		l.byName[name] = q
		l.queues = append(l.queues, q)
	}
	return q
}

func (l *ledger) publish(e history.Event) {
	q := l.queue(e.Queue)
	a := q.byID[e.ID]
	if a == nil {
		l.messages++
		a = &account{id: e.ID, digest: e.Digest, number: l.messages, publisher: unique.Make(e.Client)}
		q.byID[e.ID] = a
		q.accounts = append(q.accounts, a)
	}
	if a.digest != e.Digest {
		l.contradict("%q is published with two different bodies", e.ID)
	}
	a.unanswered++
	l.counts.Unknown++
	l.inFlight++
	q.lastSent, q.closing = a, nil
	l.watchPublish(e)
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
	l.inFlight--
	if e.Kind == history.Refuse {
		a.refused = true
		l.counts.Refused++
		return
	}
	l.counts.Confirmed++
	l.gaps.follow(e)
	l.watchConfirm(e)
	l.noteWrite(a)
	if a.confirmed {
		return
	}
	a.confirmed, a.confirmedBy, a.confirmedAt = true, unique.Make(e.Node), e.At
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
		l.checkOrder(route{a.publisher, e.Client}, a.number)
	case a.arrived&attempt != 0:
		l.counts.Redelivered++
	default:
		l.counts.Republished++
	}
	a.arrived |= attempt
}

func (l *ledger) checkOrder(by route, number int32) {
	if number < l.furthest[by] {
		l.counts.OutOfOrder++
		return
	}
	l.furthest[by] = number
}

func (l *ledger) contradict(format string, args ...any) {
	if l.contradiction == "" {
		l.contradiction = fmt.Sprintf(format, args...)
	}
}
