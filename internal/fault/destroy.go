package fault

import (
	"context"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Destroy kills nodes, and removes them with their storage. It cannot be healed.
func Destroy(target Target) Fault {
	return Fault{
		kind: history.Destroy, target: target, strike: (*cluster.Node).Kill,
		finish: func(ctx context.Context, s Scene, victims []quorum.Node) error {
			return await.Each(ctx, victims, func(ctx context.Context, victim quorum.Node) error {
				return s.Queue.Node(victim).Destroy(ctx, s.LogDir)
			})
		},
	}
}
