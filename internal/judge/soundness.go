package judge

import (
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// soundness asks what every history must answer, whatever it claims.
func soundness(l *ledger) []verdict.Finding {
	const again = "Run it again, and judge the history that it writes."
	switch {
	case l.end == nil:
		return l.doubt("history-cut-off", "the history is cut off: it has no end event", again)
	case l.end.Reason != "":
		return l.doubt("run-aborted", l.end.Reason, "Remove the cause, and run it again.")
	case l.contradiction != "":
		return l.doubt("history-inconsistent", "the history contradicts itself: "+l.contradiction, again)
	case len(l.header.Guarantees) == 0 || l.header.Cluster.Nodes < 1:
		return l.doubt("history-inconsistent", "the header names no guarantee, or no cluster", again)
	case l.counts.Confirmed == 0 && l.app == nil && !l.isAudit() && (len(l.model.Queues) > 0 || !l.claims(history.QueuesSurvive)):
		return l.doubt("nothing-confirmed", "no message was confirmed, so nothing was put to the test", again)
	}
	return nil
}
