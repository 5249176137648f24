package fault

import (
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
)

// MemoryAlarm has nodes raise their memory alarm, which blocks the publishers of every node.
func MemoryAlarm(target Target) Fault {
	return Fault{kind: history.Alarm, target: target, strike: (*cluster.Node).Squeeze}
}

// DiskFull fills the disks of nodes until they raise their alarm, which does the same.
func DiskFull(target Target) Fault {
	return Fault{kind: history.DiskFull, target: target, strike: (*cluster.Node).FillDisk}
}
