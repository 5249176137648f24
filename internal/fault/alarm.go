package fault

import (
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
)

// MemoryAlarm has nodes raise their memory alarm, which blocks the publishers of every node.
func MemoryAlarm(target Target) Fault {
	return Fault{kind: history.Alarm, target: target, strike: (*cluster.Node).Squeeze}
}
