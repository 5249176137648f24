package fault

import (
	"context"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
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

// Crash freezes nodes, and then kills them. What live traffic sends in between is sure to be caught.
func Crash(target Target) Fault {
	return Fault{
		kind: history.Kill, target: target, strike: (*cluster.Node).Pause,
		finish: func(ctx context.Context, s Scene, victims []quorum.Node) error {
			return s.each(ctx, victims, (*cluster.Node).Kill)
		},
	}
}
