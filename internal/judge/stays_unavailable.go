package judge

import (
	"fmt"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// staysUnavailable wants a majority destroyed for good, and says what that puts at risk.
func staysUnavailable(l *ledger) []verdict.Finding {
	f := l.lastFault()
	if f == nil || !f.proven || f.Kind != history.Destroy || f.spare >= 0 || f.heal != nil {
		return l.doubt("fault-missed", "no proven fault destroyed the majority for good", runAgain)
	}
	return []verdict.Finding{warning("at-risk", "queue "+f.queue.name,
		fmt.Sprintf("%s are gone with their storage, so the queue is unavailable for good. At risk: %s that no consumer got. "+
			"The survivors may hold all, some or none of them",
			quorum.Join(f.Nodes), count(f.queue.awaited, "confirmed message")),
		"Bring back the nodes' storage if any copy exists. Otherwise back up a survivor's data folder, and either declare the queue anew "+
			"and republish from the source, or, from RabbitMQ 3.13.7, keep what one survivor has with "+
			"rabbit_quorum_queue:force_shrink_member_to_current_member/2. Khepri's metadata needs `rabbitmqctl force_standalone_khepri_boot` first. "+
			"This run tried none of these.")}
}
