package judge

import (
	"cmp"
	"slices"

	"github.com/quorumgate/quorumgate/internal/absence"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// nowhere is the queue of a publish that no binding leads on from. It is delivered if it turns up anywhere.
const nowhere = ""

// application is what the ledger keeps of a user's application, beside the accounts.
type application struct {
	commands []conduct
	absences absence.Watch
	// upsets counts the faults and broken channels so far: each is a reason to send something again.
	upsets int
	// calmAt is when the last fault ended.
	calmAt   history.Offset
	stopping *history.Event

	declared map[topology.Ref]*topology.Queue
	// broadcasts is true for an exchange that has led to temporary queues, and to nothing else.
	broadcasts map[topology.Ref]bool
	lineages   map[kin]*lineage
	// seen holds the messages that were delivered from any queue, and moved those from one that they were not sent to.
	seen, moved map[history.MessageID]bool
	handlings   map[history.MessageID]*handling
	// handled has them in the order of their first deliveries.
	handled []*handling
	// abandoned holds the last delivery under each tag that died with its channel.
	abandoned map[commandTag]history.Event
	tally     *history.Event

	harms []*harm
	// alike counts the accounts that stand for several messages, and released those that a setting explains.
	alike, released int
	// interrupted counts the messages whose resend or effect the stop may have prevented.
	interrupted int
	// untraced are failed messages that only one of many alike may have replaced. overdue have had no effect for long, but not too long.
	untraced, overdue int
	// effectless are the queues from which nothing had an effect, while others did.
	effectless []string
}

// conduct is what one command was seen to do.
type conduct struct {
	connected, publishes, consumes bool
	// met lists the faults that took something from it.
	met []history.FaultKind
	// blind, optional, unlimited, autoAck and noHeartbeat are the first events that show each habit.
	blind, optional, unlimited, autoAck, noHeartbeat *history.Event
	foreign, malformed, badTag                       *history.Event
	// exit is set if it ended for good before it was told to.
	exit *history.Event
}

// use is how the application uses one queue.
type use struct {
	// autoAckCut is the end of the last auto-ack subscription that a fault took.
	autoAckCut *history.Event
	// leftOver is true if the run found messages in it after the application had ended.
	leftOver bool
}

type commandTag struct {
	command history.Command
	tag     uint64
}

func newApplication(commands int) *application {
	return &application{
		commands: make([]conduct, commands), lineages: map[kin]*lineage{}, seen: map[history.MessageID]bool{}, moved: map[history.MessageID]bool{},
		broadcasts: map[topology.Ref]bool{}, declared: map[topology.Ref]*topology.Queue{}, handlings: map[history.MessageID]*handling{}, abandoned: map[commandTag]history.Event{},
	}
}

// enterApp is true if it has dealt with the event, and false if the ledger is to as for any history.
func (l *ledger) enterApp(e *history.Event) bool {
	app := l.app
	if e.Wire != nil && (e.Wire.Command < 1 || int(e.Wire.Command) > len(app.commands)) {
		l.contradict("a %q event is of a command that the header does not have", e.Kind)
		return true
	}
	e.Digest = 0 // a tap knows a body by Wire.Content, and holds nobody to it
	app.absences.Enter(*e)
	if e.Wire != nil {
		app.commands[e.Wire.Command-1].follow(e, app.stopping != nil)
	}
	switch e.Kind {
	case history.Publish:
		l.publish(*e)
		l.destinations(*e, func(q *queue) { l.pass(q, q.byID[e.ID], *e) })
	case history.Confirm, history.Refuse, history.Unknown, history.RolledBack:
		l.destinations(*e, func(q *queue) { l.answerPassage(q.byID[e.ID], *e) })
		return false
	case history.Deliver:
		l.deliverInApp(*e)
	case history.Ack, history.Reject, history.Requeue, history.Abandoned, history.BadTag, history.Withheld:
		l.settleInApp(*e)
	case history.Handled, history.Tally:
		l.effectInApp(*e)
	case history.Subscribe:
	default:
		l.followApp(*e)
		return false
	}
	return true
}

func (l *ledger) followApp(e history.Event) {
	switch app := l.app; e.Kind {
	case history.Declared:
		for _, q := range e.Model.Queues {
			app.declared[q.Ref] = q
		}
		for _, b := range e.Model.Bindings {
			source, q := topology.Ref{VHost: b.VHost, Name: b.Source}, app.declared[b.Ref]
			only, bound := app.broadcasts[source]
			app.broadcasts[source] = (only || !bound) && !b.ToExchange && q != nil && q.Temporary()
		}
	case history.Inject:
		app.upsets++
	case history.Break:
		app.upsets++
		l.touch(e, e.Count > 0)
	case history.Cancel:
		l.touch(e, e.Reason != "")
		if e.Reason != "" && e.Wire.AutoAck && app.stopping == nil {
			l.queue(e.VHost, e.Queue).use.autoAckCut = &e
		}
	case history.Emptied:
		l.empty(l.queue(e.VHost, e.Queue), e)
	case history.Recovered, history.Overdue:
		app.calmAt = e.At
		for _, f := range l.inForce() {
			f.heal = &heal{at: e.At}
		}
	case history.Stopping:
		app.stopping = &e
	default:
	}
}

func (l *ledger) touch(e history.Event, tookSomething bool) {
	if c := &l.app.commands[e.Wire.Command-1]; tookSomething && l.app.absences.InForce {
		c.met = append(c.met, l.lastFault().Kind)
	}
}

func (c *conduct) follow(e *history.Event, stopping bool) {
	note := func(habit **history.Event, shown bool) {
		if shown && *habit == nil {
			*habit = new(*e)
		}
	}
	switch e.Kind {
	case history.Connect:
		c.connected = true
		note(&c.noHeartbeat, e.Wire.Heartbeat == 0)
	case history.Publish:
		c.publishes = true
		note(&c.blind, e.Wire.Blind)
		note(&c.optional, !e.Wire.Mandatory)
	case history.Deliver:
		c.consumes = true
	case history.Subscribe:
		note(&c.autoAck, e.Wire.AutoAck)
		note(&c.unlimited, e.Count == 0 && !e.Wire.AutoAck)
	default:
		note(&c.foreign, e.Kind == history.Foreign)
		note(&c.malformed, e.Kind == history.Malformed)
		note(&c.exit, e.Kind == history.Exit && !e.Wire.Restarts && !stopping)
	}
}

// settingsOf has none for a queue that nobody was seen to declare.
func (l *ledger) settingsOf(q *queue) *topology.Queue {
	return cmp.Or(l.app.declared[q.ref], &topology.Queue{})
}

// faultAt is the fault that was in force at a moment, or else the next.
func (l *ledger) faultAt(at history.Offset) *fault {
	i := slices.IndexFunc(l.faults, func(f *fault) bool { return f.heal == nil || cmp.Or(f.heal.restored, f.heal.at) >= at })
	if i < 0 {
		return nil
	}
	return l.faults[i]
}
