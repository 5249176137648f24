package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// confirmedIsDelivered holds if every confirmed message arrived intact. Only a
// queue that is drained or gone can prove that, or the opposite.
func confirmedIsDelivered(l *ledger) []verdict.Finding {
	var findings []verdict.Finding
	for _, q := range l.queues {
		if q.lost.total > 0 {
			findings = append(findings, q.lost.damage(verdict.ConfirmedLost, q, l.storyOfLoss(q), l.remedyForLoss(q))...)
		}
	}
	return append(findings, l.undrained()...)
}

func (l *ledger) storyOfLoss(q *queue) string {
	story := count(q.lost.total, "confirmed message") + " never arrived"
	first := q.byID[history.MessageID(q.lost.examples[0].ID)]
	if i := slices.IndexFunc(l.faults, func(f *fault) bool { return f.at >= first.at }); i >= 0 {
		story += fmt.Sprintf("; the first was confirmed before the %s", l.faults[i])
	} else if f := l.lastFault(); f != nil {
		story += fmt.Sprintf("; the first was confirmed after the %s began", f)
	}
	switch {
	case q.closing != nil && q.closing.Kind == history.Gone:
		story += "; " + q.closing.Reason
	case q.altered.total > 0:
		story += "; some ids came back with another body"
	default:
		story += "; the queue was read to its end without them"
	}
	return story
}

func (l *ledger) remedyForLoss(q *queue) string {
	if q.members < l.header.Cluster.Nodes {
		return "The queue was not replicated to every node. Use a quorum queue with three members or more."
	}
	return cmp.Or(l.knownCauseOfLoss(), "Search the brokers' logs for a purge, a delete, a length limit, a TTL or another consumer. "+
		"If there is none, the broker dropped what it had confirmed: report it with this history.")
}
