package judge

import (
	"cmp"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// passage is what a tap saw of a message on its way to one queue. It tells of the latest attempt.
type passage struct {
	// wire is empty for a message that the run itself sent.
	wire   history.Wire
	client string
	route  *history.Route
	sent   history.Offset
	upsets int
	// failed is when it was refused or became unknown, if it has.
	failed  history.Offset
	failure string

	confirms, deliveries int
	lineage              *lineage
	// resends is the message whose content this one has under a new id.
	resends *account
	// repeated is true if its id was sent again with nothing to call for that.
	repeated, resent, excused bool
	// emptied says what happened to its queue while it was there.
	emptied  string
	withheld *history.Event
}

// lineage is the messages of one content in one queue.
type lineage struct {
	last *account
	// alike is true once the content was sent again with nothing to call for that, and so is no sign of a resend.
	alike bool
}

type kin struct {
	queue   *queue
	content string
}

func (l *ledger) pass(q *queue, a *account, e history.Event) {
	again := a.passage != nil
	if !again {
		a.passage = &passage{lineage: &lineage{}}
	}
	p := a.passage
	if e.Wire != nil {
		p.repeated = p.repeated || again && !l.callsForResend(p, e)
		p.wire, p.route = *e.Wire, e.Route
		l.descend(q, a, e)
	}
	p.client, p.sent, p.upsets, p.failed, p.failure, p.emptied, p.excused = e.Client, e.At, l.app.upsets, 0, "", "", false
}

func (l *ledger) callsForResend(earlier *passage, e history.Event) bool {
	return earlier.failed > 0 || earlier.excused || earlier.upsets != l.app.upsets || e.Wire.Doomed
}

func (l *ledger) descend(q *queue, a *account, e history.Event) {
	lineages := l.app.lineages
	if stranded := lineages[kin{l.byName[topology.Ref{VHost: e.VHost, Name: nowhere}], e.Wire.Content}]; stranded != nil && q.name != nowhere {
		stranded.last.passage.resent = true
	}
	line := lineages[kin{q, e.Wire.Content}]
	switch {
	case line == nil:
		line = a.passage.lineage
		lineages[kin{q, e.Wire.Content}] = line
	case line.last != a:
		earlier := line.last.passage
		line.alike = line.alike || !l.callsForResend(earlier, e)
		earlier.resent, a.passage.resends = true, line.last
	}
	line.last, a.passage.lineage = a, line
}

func (p *passage) isAlike() bool { return p.repeated || p.lineage.alike }

func (l *ledger) answerPassage(a *account, e history.Event) {
	if a == nil {
		return // the ledger finds that contradiction
	}
	switch p := a.passage; e.Kind {
	case history.Confirm:
		p.confirms++
	case history.RolledBack:
		p.excused = true
	default:
		p.failed, p.failure = max(e.At, 1), e.Reason
	}
}

// empty notes a purge or a delete. A temporary queue may go with what it holds, unless a fault takes it.
func (l *ledger) empty(q *queue, e history.Event) {
	fairly := l.app.stopping != nil || l.settingsOf(q).Temporary() && !l.app.absences.InForce
	for _, a := range q.accounts {
		if p := a.passage; !a.delivered() && p.emptied == "" {
			p.emptied, p.excused = e.Reason, p.excused || fairly
		}
	}
}

// assessApp finds the damage, once every queue has been read.
func (l *ledger) assessApp() {
	allRead := l.undrained() == nil
	for q, a := range l.eachAccount {
		if a.passage.isAlike() {
			l.app.alike++
		}
		settled := allRead || q.closed() && l.settingsOf(q).DeadLetter == nil
		if settled && !a.passage.excused && l.isMissing(q, a) {
			l.assessMissing(q, a)
		}
	}
	l.assessEffects()
	l.warnOfHabits()
}

// isMissing goes by numbers where messages are alike: each confirm stands for a copy in the queue.
func (l *ledger) isMissing(q *queue, a *account) bool {
	switch p := a.passage; {
	case q.name == nowhere:
		return !l.app.seen[a.id]
	case l.settingsOf(q).DeadLetter != nil && l.app.moved[a.id]:
		return false
	default:
		return p.deliveries == 0 || p.repeated && p.deliveries < p.confirms
	}
}

func (l *ledger) assessMissing(q *queue, a *account) {
	p, settings := a.passage, l.settingsOf(q)
	example := l.firstSeen(a)
	example.Connection = p.client
	copies := max(1, p.confirms-p.deliveries)
	if !p.repeated {
		copies = 1
	}
	switch {
	case p.withheld != nil:
		l.counts.Lost++
		l.harm(autoAckLoss, q, "", l.exampleOf(*p.withheld), 1)
	case q.name != nowhere && !p.wire.Doomed && !a.refused && (q.outlasted(p, p.wire.TTL) || q.outlasted(p, settings.TTL)):
		l.app.released++
	case q.name == nowhere && l.afterStop(p.sent):
	case p.wire.Transient && settings.Temporary(), q.name == nowhere && p.route != nil && l.app.broadcasts[topology.Ref{VHost: q.ref.VHost, Name: p.route.Exchange}]:
		l.harm(unheard, q, "", example, copies)
	case !a.confirmed:
		l.assessUnconfirmed(q, a, example)
	case q.use.autoAckCut != nil && settings.Members > 1 && p.emptied == "":
		l.counts.Lost += copies
		example.Connection = q.use.autoAckCut.Client
		l.harm(autoAckLoss, q, "", example, copies)
	case !p.resent || p.isAlike() || !l.arrivedAgain(p):
		l.counts.Lost += copies
		cause, remedy := causeInApp(q, settings, p)
		l.harm(charge{verdict.ConfirmedLost, "confirmed message", "never arrived", remedy}, q, cause, example, copies)
	}
}

func (l *ledger) arrivedAgain(p *passage) bool { return l.app.seen[p.lineage.last.id] }

// outlasted is true if the queue was read only once the message could have expired.
func (q *queue) outlasted(p *passage, ttl *int64) bool {
	return ttl != nil && q.closing != nil && int64(q.closing.At-p.sent+confirmSlack)/1000 >= *ttl
}

func (l *ledger) assessUnconfirmed(q *queue, a *account, example verdict.Example) {
	p := a.passage
	if p.failed > 0 {
		example.Time = l.header.Time(p.failed)
	}
	switch {
	case p.wire.Command == 0, l.settingsOf(q).Temporary():
	case p.resent:
		if p.lineage.alike && p.failed > 0 && !l.afterStop(p.failed) {
			l.app.untraced++
		}
	case p.wire.Blind && q.name == nowhere && !a.refused:
		l.harm(unroutable, q, "", example, 1)
	case p.wire.Blind && (p.failed > 0 && !l.afterStop(p.failed) || p.sent <= l.app.calmAt):
		l.counts.Unstored++
		l.harm(neverResent, q, "they were sent with no confirms, so the publisher could not know", example, 1)
	case p.failed > 0 && l.hadTimeToResend(p):
		l.counts.Unstored++
		cause := "they were left unknown by " + cmp.Or(p.failure, "the publisher, which did not wait for their confirms")
		if a.refused {
			cause = fmt.Sprintf("the broker refused them (%s)", cmp.Or(p.failure, "nack"))
		}
		l.harm(neverResent, q, cause, example, 1)
	case p.wire.Blind && l.app.commands[p.wire.Command-1].exit != nil:
		l.counts.Unstored++
		l.harm(neverResent, q, "they were sent with no confirms, and the publisher ended", example, 1)
	default:
		l.app.interrupted++
	}
}

func (l *ledger) afterStop(at history.Offset) bool {
	return l.app.stopping != nil && at >= l.app.stopping.At
}

// hadTimeToResend is true if the command ended by itself, or was not stopped until its time was up.
func (l *ledger) hadTimeToResend(p *passage) bool {
	stop := l.app.stopping
	return l.app.commands[p.wire.Command-1].exit != nil || stop != nil && stop.At-p.failed >= l.header.App.Recover
}

func causeInApp(q *queue, settings *topology.Queue, p *passage) (cause, remedy string) {
	const useQuorum = "Declare a durable quorum queue, with x-queue-type=quorum."
	switch {
	case q.name == nowhere && p.route != nil:
		return fmt.Sprintf("no binding matched at the exchange %q, and they were not mandatory", p.route.Exchange), "Publish with mandatory, and treat a return as a failure; or give the exchange an alternate exchange."
	case p.emptied != "":
		return p.emptied, "Keep messages that matter in a lasting quorum queue, and do not purge or delete it on connecting."
	case settings.Overflow == topology.DropHead:
		return "the queue drops its oldest messages at its length limit", "Set x-overflow=reject-publish, and send again what is nacked."
	case settings.Transient:
		return "the queue is not durable, and goes with its node", useQuorum
	case settings.Type == topology.Classic && p.wire.Transient:
		return "they were transient, in a classic queue whose node was killed", "Publish with delivery mode 2. " + useQuorum
	case settings.Members < 2:
		return "the queue is on one node", useQuorum
	case settings.DeliveryLimit != nil && p.deliveries > 0:
		return "they may have reached the queue's delivery limit", "Give the queue a dead-letter exchange that leads to a queue."
	}
	return "the queue was read to its end without them", "Search the brokers' logs. If they explain nothing, the broker dropped what it had confirmed: report it with this history."
}
