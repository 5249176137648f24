package judge

import "github.com/quorumgate/quorumgate/internal/verdict"

// routedExactly holds if no queue got a message that was not meant for it, or two copies of one publish.
// That each got its own is confirmedIsDelivered's.
func routedExactly(l *ledger) []verdict.Finding {
	const remedy = "Compare the exchange's bindings with the routes in the history."
	var findings []verdict.Finding
	for _, q := range l.queues {
		findings = append(findings, q.misrouted.damage(verdict.Misrouted, q, q.name+" got "+count(q.misrouted.total, "message")+" meant only for other queues", remedy)...)
		findings = append(findings, q.copied.damage(verdict.Misrouted, q, q.name+" got a second copy of "+count(q.copied.total, "message"), remedy)...)
	}
	return append(findings, l.undrained()...)
}
