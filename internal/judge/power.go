package judge

import (
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func (l *ledger) noteCanary(e history.Event) {
	if f := l.lastFault(); f != nil && f.heal != nil {
		f.canariesGone = append(f.canariesGone, e.Node)
	}
}

// cutPower is true for a power cut after which every victim had lost its canary. Any other is a mere kill.
func (f *fault) cutPower() bool {
	return f.Kind == history.PowerCut && f.proven && !slices.ContainsFunc(f.Nodes, func(n quorum.Node) bool { return !slices.Contains(f.canariesGone, n) })
}

func unsyncedGone(l *ledger) []verdict.Finding {
	return l.wantFault("is seen to have thrown away what was not synced, on each of its nodes", (*fault).cutPower)
}
