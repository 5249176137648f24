package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// fault follows one fault from its injection to its heal.
type fault struct {
	history.Fault
	queue         *queue
	at, election  history.Offset
	before, after history.Raft
	// backlog counts the confirmed messages that were at stake when it struck, and inFlight the unanswered ones.
	backlog, inFlight int
	// spare is how many more nodes the cluster could then lose. It is negative once the majority is gone.
	spare  int
	proven bool
	writes writes
	// watch is set once the fault has left nodes running with no majority.
	watch *watch
	heal  *heal
	// canariesGone lists the victims of a power cut that are seen to have lost what was not synced.
	canariesGone []quorum.Node
}

// heal is the undoing of all faults that were in force.
type heal struct {
	at, restored history.Offset
	healed       *history.Event
	// silence is for how long nothing had been confirmed when it began, with so many publishes unanswered.
	silence    history.Offset
	unanswered int
	// wroteMeanwhile is true if anything was confirmed between the heal's start and its end.
	wroteMeanwhile bool
	writes         writes
}

func (l *ledger) inject(e history.Event) {
	q := l.queue(e.VHost, e.Queue)
	f := &fault{Fault: *e.Fault, queue: q, at: e.At, before: raftOf(e), backlog: q.awaited + q.failing, inFlight: l.inFlight}
	if l.faults = append(l.faults, f); l.app != nil {
		f.inFlight = f.Touched
	}
	size := l.header.Cluster.Nodes
	if f.spare = size - len(l.away()) - quorum.Majority(size); f.spare < 0 || f.Kind.Blocks() {
		l.gaps.loseMajority(e.At)
	}
}

func (l *ledger) followFault(e history.Event) {
	f := l.lastFault()
	switch {
	case f == nil || f.proven || f.heal != nil:
		l.contradict("the %q event has no fault before it", e.Kind)
	case e.Kind == history.Struck:
		l.startWatch(f)
	case e.Kind == history.Elected:
		f.election = e.At - f.at
	default:
		f.proven, f.after, f.writes = true, raftOf(e), l.writesFromNow()
	}
}

func (l *ledger) followHeal(e history.Event) {
	if e.Kind == history.Heal {
		h := &heal{at: e.At, silence: e.At - l.gaps.overall.since, unanswered: l.inFlight}
		for _, f := range l.inForce() {
			f.heal = h
		}
		return
	}
	l.gaps.regainMajority(e.At)
	switch f := l.lastFault(); {
	case f == nil || f.heal == nil:
	case e.Kind == history.Restored:
		f.heal.restored = e.At
	default:
		f.heal.healed, f.heal.writes = &e, l.writesFromNow()
	}
}

// inForce lists the faults whose heal has not begun.
func (l *ledger) inForce() []*fault {
	first := len(l.faults)
	for first > 0 && l.faults[first-1].heal == nil {
		first--
	}
	return l.faults[first:]
}

// away lists the victims of the faults in force.
func (l *ledger) away() []quorum.Node {
	var nodes []quorum.Node
	for _, f := range l.inForce() {
		if !f.Kind.OnConnection() {
			nodes = append(nodes, f.Nodes...)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func (l *ledger) lastFault() *fault {
	if len(l.faults) == 0 {
		return nil
	}
	return l.faults[len(l.faults)-1]
}

func raftOf(e history.Event) history.Raft {
	if e.Raft == nil {
		return history.Raft{}
	}
	return *e.Raft
}

func (f *fault) struck(node quorum.Node) bool { return slices.Contains(f.Nodes, node) }

// replacedLeader is true if the fault struck the leader, and a survivor led in a higher term.
func (f *fault) replacedLeader() bool {
	return f.proven && f.struck(f.before.Leader) &&
		f.after.Leader != "" && !f.struck(f.after.Leader) && f.after.Term > f.before.Term
}

// bit is true if the fault had its effect, an election included where one was due.
func (f *fault) bit() bool {
	electionDue := f.struck(f.before.Leader) && f.spare >= 0 && f.queue.members > 1 && !f.Kind.Blocks()
	return f.proven && (!electionDue || f.replacedLeader())
}

func (f *fault) String() string {
	if f.Kind.OnConnection() {
		return fmt.Sprintf("%s of %s", f.Kind, strings.Join(f.Connections, ", "))
	}
	return fmt.Sprintf("%s of %s", f.Kind, quorum.Join(f.Nodes))
}
