package judge

import (
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// everyFaultBit wants faults that had their effect, on live traffic, with something at stake.
func everyFaultBit(l *ledger) []verdict.Finding {
	if planned := max(1, len(l.header.Schedule)); len(l.faults) < planned {
		return l.doubt("fault-missed", fmt.Sprintf("%d of %s came", len(l.faults), count(planned, "fault")), runAgain)
	}
	for _, f := range l.faults {
		var flaw string
		switch {
		case !f.bit():
			flaw = "is not proven to have had its effect"
		case f.inFlight <= 0:
			flaw = "came with no message in flight"
		case f.backlog == 0:
			flaw = "came while the queue held no confirmed message"
		default:
			continue
		}
		return l.doubt("fault-missed", fmt.Sprintf("the %s %s", f, flaw), runAgain)
	}
	return nil
}

func leaderSpared(l *ledger) []verdict.Finding {
	return l.wantFault("struck only followers", func(f *fault) bool { return f.before.Leader != "" && !f.struck(f.before.Leader) })
}

func bareMajorityLeft(l *ledger) []verdict.Finding {
	return l.wantFault("took all the nodes that can be spared", func(f *fault) bool { return f.spare == 0 })
}

func majorityLost(l *ledger) []verdict.Finding {
	return l.wantFault("took the majority away", func(f *fault) bool { return f.spare < 0 })
}

func noNodeSpared(l *ledger) []verdict.Finding {
	return l.wantFault("struck every node", func(f *fault) bool { return len(f.Nodes) == l.header.Cluster.Nodes })
}

func (l *ledger) wantFault(did string, fits func(*fault) bool) []verdict.Finding {
	if slices.ContainsFunc(l.faults, func(f *fault) bool { return f.proven && fits(f) }) {
		return nil
	}
	return l.doubt("fault-missed", "no proven fault "+did, runAgain)
}
