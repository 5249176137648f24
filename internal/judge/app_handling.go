package judge

import (
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const (
	// overtaken is how much later a message must have been delivered for its effect to show that an earlier one was not merely waiting its turn.
	overtaken history.Offset = 1_000_000
	// longWait for an effect is more than the stop explains.
	longWait history.Offset = 5_000_000
)

// handling is what the application's consumers did with one message.
type handling struct {
	// first is its first delivery to them, and queues are all that they got it from.
	first   verdict.Example
	at      history.Offset
	queues  []*queue
	account *account
	// settled is true once a consumer has let go of it, and kept if the run found it in a queue all the same.
	settled, kept bool
	effects       int
}

func (l *ledger) deliverInApp(e history.Event) {
	app, q := l.app, l.queue(e.VHost, e.Queue)
	a := q.byID[e.ID]
	app.seen[e.ID] = true
	if a == nil {
		app.moved[e.ID] = true
	} else {
		if a.passage.deliveries++; !e.Redelivered {
			e.Resend = a.passage.deliveries - 1 // a client does not number its attempts
		}
		l.deliver(e)
	}
	h := app.handlings[e.ID]
	if e.Wire == nil { // the run's own reader
		q.use.leftOver = q.use.leftOver || a == nil || !l.afterStop(a.passage.sent)
		if h != nil {
			h.kept = true
		}
		return
	}
	if h == nil {
		h = &handling{first: l.exampleOf(e), at: e.At, account: a}
		app.handlings[e.ID], app.handled = h, append(app.handled, h)
	}
	if h.settled = h.settled || e.Wire.AutoAck; !slices.Contains(h.queues, q) {
		h.queues = append(h.queues, q)
	}
}

func (l *ledger) settleInApp(e history.Event) {
	if e.Wire == nil {
		return
	}
	app, key := l.app, commandTag{e.Wire.Command, e.Wire.Tag}
	switch e.Kind {
	case history.Abandoned:
		app.abandoned[key] = e
	case history.Withheld:
		if a := l.queue(e.VHost, e.Queue).byID[e.ID]; a != nil {
			a.passage.withheld, a.passage.excused = &e, a.passage.excused || app.stopping != nil
		}
	case history.BadTag:
		l.assessBadTag(e, key)
	default:
		if h := app.handlings[e.ID]; h != nil && e.Kind != history.Requeue {
			h.settled = true
		}
	}
}

func (l *ledger) assessBadTag(e history.Event, key commandTag) {
	earlier, stale := l.app.abandoned[key]
	switch c := &l.app.commands[key.command-1]; {
	case l.app.stopping != nil:
	case stale:
		e.ID = earlier.ID
		cause := fmt.Sprintf("the first came with the tag %d on %s, and the broker closes a channel that names a tag it does not hold", key.tag, earlier.Client)
		l.harm(staleAck, l.queue(earlier.VHost, earlier.Queue), "", l.exampleOf(e), 1).explain(cause)
	case c.badTag == nil:
		c.badTag = &e
	}
}

func (l *ledger) effectInApp(e history.Event) {
	if e.Kind == history.Tally {
		l.app.tally = &e
	} else if h := l.app.handlings[e.ID]; h != nil {
		h.effects++
		l.counts.Effects++
	}
}

// flawOfTally says why the effects cannot be judged, if they cannot.
func (l *ledger) flawOfTally() string {
	switch tally := l.app.tally; {
	case tally == nil || l.undrained() != nil:
		return "the effects were not listed after the drain"
	case tally.Reason != "":
		return tally.Reason
	case len(l.app.handled) == 0:
		return "the application consumed nothing, so it can have had no effect"
	case tally.Count > 0 && l.counts.Effects == 0:
		return fmt.Sprintf("none of the %s that the effects command printed is the id, or the body, of a message that the application got", count(tally.Count, "line"))
	case !slices.ContainsFunc(l.app.handled, func(h *handling) bool { return !h.isAlike() }):
		return "the messages cannot be told apart, and so neither can their effects"
	}
	return ""
}

func (h *handling) isAlike() bool { return h.account != nil && h.account.passage.repeated }

// twin is the handling of the message that this one was a resend of, under a new id.
func (l *ledger) twin(h *handling) *handling {
	if h.account == nil || h.account.passage.resends == nil || h.account.passage.isAlike() {
		return nil
	}
	return l.app.handlings[h.account.passage.resends.id]
}

// assessEffects leaves out the queues from which nothing had an effect, such as an earlier stage of the application's.
func (l *ledger) assessEffects() {
	if l.flawOfTally() != "" {
		return
	}
	lastWorked, covered := map[*queue]history.Offset{}, map[*handling]bool{}
	for _, h := range l.app.handled {
		if h.effects > 0 {
			lastWorked[h.queues[0]], covered[h], covered[l.twin(h)] = h.at, true, true
		}
	}
	for _, h := range l.app.handled {
		q, twin := h.queues[0], l.twin(h)
		last, worked := lastWorked[q]
		switch {
		case h.isAlike():
		case h.effects > len(h.queues), h.effects > 0 && twin != nil && twin.effects > 0:
			l.counts.Doubled++
			l.harm(effectDoubled, q, "", h.first, 1)
		case covered[h] || twin != nil && covered[twin] || !h.settled || h.kept:
		case !worked && l.counts.Effects > 0:
			if !slices.Contains(l.app.effectless, q.name) {
				l.app.effectless = append(l.app.effectless, q.name)
			}
		default:
			l.assessNoEffect(h, !worked || h.at+overtaken < last)
		}
	}
}

// assessNoEffect blames the stop only for what came shortly before it.
func (l *ledger) assessNoEffect(h *handling, passedOver bool) {
	var waited history.Offset
	if l.app.stopping != nil {
		waited = l.app.stopping.At - h.at
	}
	switch {
	case passedOver || l.allEnded() || waited >= l.header.App.Recover:
		l.counts.Unhandled++
		l.harm(effectMissing, h.queues[0], "", h.first, 1)
	case waited > longWait:
		l.app.overdue++
	default:
		l.app.interrupted++
	}
}

// allEnded is true if the stop interrupted nothing.
func (l *ledger) allEnded() bool {
	return !slices.ContainsFunc(l.app.commands, func(c conduct) bool { return c.exit == nil })
}

func oneEffectInApp(l *ledger) []verdict.Finding {
	if flaw := l.flawOfTally(); flaw != "" {
		return l.doubt("effects-not-counted", flaw, "Have the effects command print one message id a line, of this run alone: $QUORUMGATE_APP_DIR is a new folder each time.")
	}
	findings := harmBy(verdict.EffectDoubled)(l)
	if l.app.overdue > 0 && l.counts.Unhandled == 0 {
		findings = append(findings, l.doubt("effects-not-counted",
			fmt.Sprintf("%s had no effect, though they were taken for good more than %s before the stop", count(l.app.overdue, "message"), millis(longWait)), effectMissing.remedy)...)
	}
	return findings
}
