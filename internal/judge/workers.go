package judge

import (
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// worker follows a consumer that has said what it means to hold.
type worker struct {
	name                  string
	limit, held, mostHeld int
	excess                sample
	// cutOff is true once it has died, or lost a subscription while it held deliveries.
	cutOff bool
}

// work is what workers did with one message.
type work struct {
	failures int
	// failing is true from a failure until the next delivery to a worker.
	failing bool
	// settled is how a worker settled its last delivery, if it has.
	settled history.Kind
	// copiesAside counts its deliveries from side queues.
	copiesAside int
	// rejectedInOutage is true if it was rejected while no member of a side queue was up.
	rejectedInOutage bool
	// retries holds the way back of each retry, by its number.
	retries map[int]*retry
}

// retry is the time from a consumer's first attempt to send a message on, until it first came back.
type retry struct {
	sent, returned history.Offset
}

func (l *ledger) worker(name string) *worker {
	if i := slices.IndexFunc(l.workers, func(w *worker) bool { return w.name == name }); i >= 0 {
		return l.workers[i]
	}
	return nil
}

func (l *ledger) followWorker(e history.Event) {
	w := l.worker(e.Client)
	if e.Kind == history.Subscribe {
		if w == nil {
			w = &worker{name: e.Client}
			l.workers = append(l.workers, w)
		}
		w.limit, w.held, w.cutOff = e.Count, 0, w.cutOff || w.held > 0
		l.startReplay(e)
		return
	}
	if w == nil {
		return
	}
	if e.Kind == history.Die {
		w.held, w.cutOff = 0, true
		return
	}
	if e.Kind != history.WorkFailed {
		w.held--
	}
	if a, keeper := l.queue(e.VHost, e.Queue).find(e.ID); a != nil && a.work != nil {
		l.followWork(keeper, a.work, e)
	}
}

func (l *ledger) followWork(q *queue, w *work, e history.Event) {
	if e.Kind == history.WorkFailed {
		w.failures++
		q.setFailing(w, true)
		return
	}
	w.settled = e.Kind
	w.rejectedInOutage = w.rejectedInOutage || e.Kind == history.Reject && slices.ContainsFunc(q.sides, l.isAway)
}

func (q *queue) setFailing(w *work, failing bool) {
	if w.failing {
		q.failing--
	}
	if w.failing = failing; failing {
		q.failing++
	}
}

// isAway is true while a proven fault has taken every member of the queue.
func (l *ledger) isAway(q *queue) bool {
	return slices.ContainsFunc(l.inForce(), func(f *fault) bool {
		return f.proven && !slices.ContainsFunc(q.nodes, func(n quorum.Node) bool { return !f.struck(n) })
	})
}

func (l *ledger) deliverToWorker(keeper *queue, a *account, e history.Event) {
	w := l.worker(e.Client)
	if w == nil {
		return
	}
	w.held++
	if w.mostHeld = max(w.mostHeld, w.held); w.limit > 0 && w.held > w.limit {
		w.excess.add(l.exampleOf(e))
	}
	if a.work == nil {
		a.work = &work{retries: map[int]*retry{}}
	}
	if keeper.name != e.Queue {
		return
	}
	a.work.settled = ""
	keeper.setFailing(a.work, false)
	if r := a.work.retries[e.Retry]; r != nil && r.returned == 0 {
		r.returned = e.At
	}
}

// deliverAside takes the delivery of a message from a side queue.
func (l *ledger) deliverAside(a *account, e history.Event) {
	if a.work != nil {
		a.work.copiesAside++
	}
	if e.Parked && !a.parked {
		a.parked = true
		l.counts.Parked++
	}
}

func (w *work) noteRetry(e history.Event) {
	if w != nil && e.Retry > 0 && w.retries[e.Retry] == nil {
		w.retries[e.Retry] = &retry{sent: e.At}
	}
}

// eachAccount yields every account with its queue, in the order in which they were opened.
func (l *ledger) eachAccount(yield func(*queue, *account) bool) {
	for _, q := range l.queues {
		for _, a := range q.accounts {
			if !yield(q, a) {
				return
			}
		}
	}
}

// anyWork is true if fits accepts the work on some message.
func (l *ledger) anyWork(fits func(*work) bool) bool {
	for _, a := range l.eachAccount {
		if a.work != nil && fits(a.work) {
			return true
		}
	}
	return false
}
