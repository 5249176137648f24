package judge

import (
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func (l *ledger) followEffects(e history.Event) {
	q := l.queue(e.VHost, e.Queue)
	if e.Kind == history.Tally {
		if e.Count != l.counts.Effects {
			l.contradict("the database had %s, and the history has %d", count(e.Count, "effect"), l.counts.Effects)
		} else if q.closed() { // or more could follow
			l.tallied = q
		}
		return
	}
	l.counts.Effects++
	a := q.byID[e.ID]
	if a == nil {
		l.contradict("%q had an effect, and was never published", e.ID)
		return
	}
	if a.effects++; a.effects > 1 {
		l.counts.Doubled++
	}
}

func (l *ledger) isUnhandled(q *queue, a *account) bool {
	return q == l.tallied && a.delivered() && a.effects == 0 && !a.parked
}

// countWork counts the damage that shows only once the history has ended.
func (l *ledger) countWork() {
	if l.app != nil {
		l.assessApp()
		return
	}
	for q, a := range l.eachAccount {
		if l.isUnhandled(q, a) {
			l.counts.Unhandled++
		}
		if l.isUnstored(q, a) {
			l.counts.Unstored++
		}
	}
}

// deliveredIsHandled holds if every message that reached a consumer had its effect, or is parked.
func deliveredIsHandled(l *ledger) []verdict.Finding {
	return append(l.untallied(), l.damageWhere(l.isUnhandled, verdict.EffectMissing, "reached a consumer, had no effect, and ended in no queue",
		"Ack by hand, after the work. Let go of a failed message only once another queue is sure to have it.")...)
}

// oneEffectPerMessage holds if the database has no message's effect twice.
func oneEffectPerMessage(l *ledger) []verdict.Finding {
	doubled := func(_ *queue, a *account) bool { return a.effects > 1 }
	return append(l.untallied(), l.damageWhere(doubled, verdict.EffectDoubled, "had more than one effect",
		"Write the message's id and its effect in one transaction, and skip an id that is there.")...)
}

func (l *ledger) untallied() []verdict.Finding {
	if l.tallied != nil {
		return nil
	}
	return l.doubt("effects-not-counted", "the effects were not read from the database after the drain", runAgain)
}
