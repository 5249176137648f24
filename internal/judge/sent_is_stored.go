package judge

import (
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func (l *ledger) isUnstored(q *queue, a *account) bool {
	return !a.confirmed && !a.delivered() && l.claims(history.SentIsStored) && q.closed()
}

// sentIsStored holds if every message arrived that was never confirmed. The others are confirmedIsDelivered's.
func sentIsStored(l *ledger) []verdict.Finding {
	return l.damageWhere(l.isUnstored, verdict.NeverStored, "left the publisher, and never reached the queue",
		"Publish under confirms, and send again what was refused or stays unknown.")
}
