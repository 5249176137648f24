package fault

import (
	"context"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Partition cuts the cluster's Side from the other nodes. Its clients still reach it, and its nodes each other.
func Partition() Fault {
	return Fault{
		kind:   history.Partition,
		target: func(s Scene, leader quorum.Node) []quorum.Node { return leaderFirst(s.Queue.Side(), leader) },
		strike: (*cluster.Node).CutOff,
		finish: func(ctx context.Context, s Scene, victims []quorum.Node) error { return s.Queue.AwaitCut(ctx, victims) },
	}
}
