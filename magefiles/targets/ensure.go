package targets

import (
	"context"

	"github.com/magefile/mage/mg"

	"github.com/quorumgate/quorumgate/internal/phase"
)

// These dependencies act only when their result does not hold. Mage runs a
// dependency once for each process and argument, so each takes the run's id:
// without it, the second target of `mage recover recover` would skip them.

func demandFresh(ctx context.Context, _ string) error {
	return phase.From(ctx).DemandFresh(ctx)
}

func ensureCluster(ctx context.Context, _ string) error {
	return phase.From(ctx).EnsureCluster(ctx)
}

func ensureBatch(ctx context.Context, runID string) error {
	mg.SerialCtxDeps(ctx, mg.F(ensureCluster, runID))
	return phase.From(ctx).EnsureBatch(ctx)
}

func ensureStop(ctx context.Context, runID string) error {
	mg.SerialCtxDeps(ctx, mg.F(ensureBatch, runID))
	return phase.From(ctx).EnsureStop(ctx)
}
