package judge

import (
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// fault follows one fault from its injection to its heal.
type fault struct {
	history.Fault
	at            history.Offset
	before, after history.Raft
	// backlog counts the confirmed messages that were at stake when it struck.
	backlog        int
	proven, healed bool
}

func (l *ledger) followFault(e history.Event) {
	var raft history.Raft
	if e.Raft != nil {
		raft = *e.Raft
	}
	f := l.lastFault()
	switch {
	case e.Kind == history.Inject:
		l.faults = append(l.faults, &fault{Fault: *e.Fault, at: e.At, before: raft, backlog: l.queue(e.Queue).awaited})
	case e.Kind == history.Heal:
		for _, f := range l.faults {
			f.healed = true
		}
	case f == nil || f.proven || f.healed:
		l.contradict("an effect has no fault before it")
	default:
		f.proven, f.after = true, raft
	}
}

func (l *ledger) lastFault() *fault {
	if len(l.faults) == 0 {
		return nil
	}
	return l.faults[len(l.faults)-1]
}

func (f *fault) struck(node quorum.Node) bool { return slices.Contains(f.Nodes, node) }

// replacedLeader is true if the fault struck the leader, and a survivor led in a higher term.
func (f *fault) replacedLeader() bool {
	return f.proven && f.struck(f.before.Leader) &&
		f.after.Leader != "" && !f.struck(f.after.Leader) && f.after.Term > f.before.Term
}

func (f *fault) String() string { return fmt.Sprintf("%s of %s", f.Kind, quorum.Join(f.Nodes)) }
