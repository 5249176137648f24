package judge

import (
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// healConverges wants a heal, and each heal to end with all members in step
// under one leader. So an old leader that came back has stepped down.
func healConverges(l *ledger) []verdict.Finding {
	if !slices.ContainsFunc(l.faults, func(f *fault) bool { return f.heal != nil }) {
		return l.doubt("not-converged", "no fault was healed", runAgain)
	}
	for _, f := range l.faults {
		if f.heal != nil && !f.converged() {
			return l.doubt("not-converged", fmt.Sprintf("after the %s, not every member is proven in step under the latest leader", f), runAgain)
		}
	}
	return nil
}

func (f *fault) converged() bool {
	if f.heal == nil || f.heal.healed == nil || f.heal.healed.Sync == nil {
		return false
	}
	sync := f.heal.healed.Sync
	for _, applied := range sync.Applied {
		if applied < sync.Goal {
			return false
		}
	}
	return len(sync.Applied) == f.queue.members && raftOf(*f.heal.healed).Term >= max(f.before.Term, f.after.Term)
}

// returnedNodeServes wants the first fault's victim to catch up under writes, and
// then to deliver the queue as part of a majority that could not do without it.
func returnedNodeServes(l *ledger) []verdict.Finding {
	if len(l.faults) < 2 || !l.faults[0].converged() || !l.faults[0].heal.wroteMeanwhile {
		return l.doubt("not-converged", "no node is proven to have caught up while writes went on, before another fault", runAgain)
	}
	returned, drained := l.faults[0].Nodes[0], l.faults[0].queue.closing
	if drained == nil || drained.Kind != history.Drained {
		return nil // confirmedIsDelivered speaks of this
	}
	if l.lastFault().spare != 0 || drained.Node != returned || !slices.Contains(drained.Drain.Up, returned) {
		return l.doubt("not-converged", fmt.Sprintf("the queue was not read through %s, while the majority needed it", returned), runAgain)
	}
	return nil
}

// everyNodeRestarted wants each node struck alone, and back in step before the next.
func everyNodeRestarted(l *ledger) []verdict.Finding {
	restarted := map[quorum.Node]bool{}
	var previous *heal
	for _, f := range l.faults {
		if len(f.Nodes) != 1 || !f.converged() || f.heal == previous || previous != nil && previous.healed.At > f.at {
			return l.doubt("fault-missed", fmt.Sprintf("the %s was no restart of one node at a time", f), runAgain)
		}
		restarted[f.Nodes[0]], previous = true, f.heal
	}
	if len(restarted) != l.header.Cluster.Nodes {
		return l.doubt("fault-missed", fmt.Sprintf("only %d of %d nodes were restarted", len(restarted), l.header.Cluster.Nodes), runAgain)
	}
	return nil
}

// everyNodeUpgraded wants each node to have come back from another image than it had.
func everyNodeUpgraded(l *ledger) []verdict.Finding {
	upgraded := map[quorum.Node]bool{}
	for _, e := range l.upgrades {
		if e.Upgrade.From != e.Upgrade.To {
			upgraded[e.Node] = true
		}
	}
	return l.wantTrouble(len(upgraded) == l.header.Cluster.Nodes, fmt.Sprintf("only %d of %d nodes came back from another image", len(upgraded), l.header.Cluster.Nodes))
}
