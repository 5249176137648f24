package fault

import (
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
)

// Stop shuts nodes down in good order.
func Stop(target Target) Fault {
	return Fault{kind: history.Stop, target: target, strike: (*cluster.Node).Stop}
}

// Kill ends nodes with SIGKILL.
func Kill(target Target) Fault {
	return Fault{kind: history.Kill, target: target, strike: (*cluster.Node).Kill}
}

// Pause freezes nodes, as a long garbage collection or a stalled virtual machine does.
func Pause(target Target) Fault {
	return Fault{kind: history.Pause, target: target, strike: (*cluster.Node).Pause}
}
