package fault

import (
	"context"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// PowerCut freezes nodes, so that all stop at once, and then kills them with all that they have not synced.
func PowerCut(target Target) Fault {
	return Fault{
		kind: history.PowerCut, target: target, strike: (*cluster.Node).Pause,
		finish: func(ctx context.Context, s Scene, victims []quorum.Node) error {
			return s.each(ctx, victims, (*cluster.Node).CutPower)
		},
	}
}

// CountCanaries records which victims of a healed power cut have lost the file that was written just before it.
func CountCanaries(ctx context.Context, s Scene, victims []quorum.Node) error {
	return s.each(ctx, victims, func(node *cluster.Node, ctx context.Context) error {
		if lives, err := node.CanaryLives(ctx); err != nil || lives {
			return err
		}
		return s.History.Record(history.Event{Kind: history.CanaryGone, Node: node.Name})
	})
}
