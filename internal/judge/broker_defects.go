package judge

import (
	"fmt"

	"golang.org/x/mod/semver"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// A run that had to get past a broker's misbehaviour says so, whatever its verdict.

func (l *ledger) warnOfStall(e history.Event) {
	remedy := "Give your publishers a deadline for confirms, after which they reconnect and resend."
	if semver.Compare("v"+l.header.Cluster.Broker, "v4.1.5") < 0 {
		remedy += " This release has a known defect that does this after a partition (rabbitmq-server pull request 14589), fixed in 4.1.5 and 4.2.0."
	}
	message := fmt.Sprintf("the channel of %s on %s stalled: %s. It reconnected and resent them", e.Client, e.Node, e.Reason)
	if f := l.lastFault(); f != nil {
		message = fmt.Sprintf("after the %s, %s", f, message)
	}
	l.warnings = append(l.warnings, warning("channel-stalled", "node "+string(e.Node), message, remedy))
}

func (l *ledger) warnOfSplit(e history.Event) {
	l.warnings = append(l.warnings, warning("metadata-split", "cluster "+l.header.Cluster.Name,
		"the queue converged after the heal, but the Mnesia metadata stayed split until the run restarted "+quorum.Join(e.Nodes),
		"Set cluster_partition_handling, or move to Khepri. With the default, ignore, an operator must restart one side."))
}
