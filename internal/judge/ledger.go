package judge

import (
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// ledger is a history folded into accounts, in one pass.
type ledger struct {
	header history.Header
	half   string
	counts verdict.Counts
	// queues are in the order of their first mention, so that findings have a stable order.
	queues []*queue
	byName map[topology.Ref]*queue
	faults []*fault
	// inFlight counts the publishes that a client is still waiting on.
	inFlight int
	// messages counts the accounts of all queues, and so numbers them.
	messages int32
	// furthest is the highest number that has first arrived by each route.
	furthest map[route]int32
	gaps     gaps
	// workers are the consumers that recorded a subscription.
	workers []*worker
	// tallied is the queue whose effects were all read from the database, after its drain.
	tallied  *queue
	stream   stream
	readings []reading
	blocked  bool
	measures []verdict.Measure
	skip     string
	model    topology.Model
	// rehearsed is the report on each queue of the model, once that is judged.
	rehearsed []verdict.Queue
	// app is set if the history is of a user's application.
	app      *application
	upgrades []history.Event
	course   course
	warnings []verdict.Finding
	end      *history.Event
	// contradiction is the first thing that no real run could have recorded.
	contradiction string
}

func newLedger(header history.Header) *ledger {
	l := &ledger{header: header, byName: map[topology.Ref]*queue{}, furthest: map[route]int32{}}
	if header.App != nil {
		l.app = newApplication(len(header.App.Commands))
	}
	return l
}

func (l *ledger) enter(e history.Event) {
	if l.end != nil {
		l.contradict("a %q event follows the end", e.Kind)
	}
	if l.app != nil && l.enterApp(&e) {
		l.followCourse(e)
		return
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
		l.declare(e)
	case history.Subscribe, history.Die, history.Ack, history.Reject, history.Requeue, history.WorkFailed:
		l.followWorker(e)
	case history.Handled, history.Tally:
		l.followEffects(e)
	case history.Metrics:
		l.takeReading(e)
	case history.Measured:
		l.measures = append(l.measures, *e.Measure)
	case history.Topology:
		l.extendModel(e.Model)
	case history.DeadLetter:
		l.deadLetter(e)
	case history.Unexercised:
		l.queue(e.VHost, e.Queue).trial.excuse = e.Reason
	case history.Upgraded:
		l.upgrades = append(l.upgrades, e)
	case history.CanaryGone:
		l.noteCanary(e)
	case history.Blocked:
		l.blocked = true
	case history.Skip:
		l.skip = e.Reason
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
	l.followCourse(e)
}

func (l *ledger) claims(g history.Guarantee) bool { return slices.Contains(l.header.Guarantees, g) }

func (l *ledger) contradict(format string, args ...any) {
	if l.contradiction == "" {
		l.contradiction = fmt.Sprintf(format, args...)
	}
}
