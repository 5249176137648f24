package judge

import "github.com/quorumgate/quorumgate/internal/verdict"

// nothingUnexpected holds if every delivery was published before, with that body.
func nothingUnexpected(l *ledger) []verdict.Finding {
	var findings []verdict.Finding
	for _, q := range l.queues {
		findings = append(findings, q.strangers.damage(verdict.NeverPublished, q,
			count(q.strangers.total, "message")+" arrived that this run never published",
			"Find who else publishes to this queue: the brokers' logs list every connection.")...)
		findings = append(findings, q.altered.damage(verdict.BodyChanged, q,
			count(q.altered.total, "message")+" arrived with another body than was published",
			"Find who else publishes under these ids. If nobody does, suspect the broker's storage.")...)
	}
	return findings
}
