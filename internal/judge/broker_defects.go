package judge

import (
	"fmt"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// A broker's defect is named as such. It never excuses a loss, and a run that had to get past one says so.

func (l *ledger) brokerPredates(release string) bool {
	broker := "v" + l.header.Cluster.Broker
	return semver.IsValid(broker) && semver.Compare(broker, "v"+release) < 0
}

// knownCauseOfLoss is the remedy for a loss that fits a known defect, or empty.
func (l *ledger) knownCauseOfLoss() string {
	oldLeaderReturned := slices.ContainsFunc(l.faults, func(f *fault) bool {
		return f.struck(f.before.Leader) && f.heal != nil && (f.replacedLeader() || f.heal.healed != nil && raftOf(*f.heal.healed).Leader != f.before.Leader)
	})
	if !oldLeaderReturned || !l.brokerPredates("4.0.7") {
		return ""
	}
	return "This fits a known defect of this release (rabbitmq/ra pull request 508): an old leader that returns can apply entries that were " +
		"never committed. Its consumers then get other messages than those that their acks remove. Upgrade to RabbitMQ 4.0.7 or later."
}

func (l *ledger) warnOfStall(e history.Event) {
	remedy := "Give your publishers a deadline for confirms, after which they reconnect and resend."
	message := fmt.Sprintf("the channel of %s on %s stalled: %s. It reconnected, and resent what was unknown", e.Client, e.Node, e.Reason)
	if f := l.lastFault(); f != nil {
		message = fmt.Sprintf("after the %s, %s", f, message)
		if f.Kind == history.Partition && l.brokerPredates("4.1.5") {
			remedy += " This release has a known defect that does this (rabbitmq-server pull request 14589), fixed in 4.1.5 and 4.2.0."
		}
	}
	l.warnings = append(l.warnings, warning("channel-stalled", "node "+string(e.Node), message, remedy))
}

func (l *ledger) warnOfSplit(e history.Event) {
	l.warnings = append(l.warnings, warning("metadata-split", "cluster "+l.header.Cluster.Name,
		"the queue converged after the heal, but the Mnesia metadata stayed split until the run restarted "+quorum.Join(e.Nodes),
		"Set cluster_partition_handling, or move to Khepri. With the default, ignore, an operator must restart one side."))
}
