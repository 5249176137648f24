package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/engine"
)

// Claim is a run's hold on a cluster that it made, or began to act on. A run
// with no claim removes nothing, which is what keeps a refusal harmless.
type Claim struct {
	// Temporary clusters are removed after a success too.
	Temporary bool
	// SaveEvidence comes before the verdict. cause is the error that ended the work, if any.
	SaveEvidence func(ctx context.Context, cause error) error
	// Passed is called after a passing verdict.
	Passed func() error
	Remove func(context.Context) error
}

// Claim takes effect when the work has ended, however it does.
func (r *Run) Claim(claim Claim) { r.claim = &claim }

// Guard has a temporary cluster removed even if this process is killed outright. Call it before anything is made.
func (r *Run) Guard(ctx context.Context, image string) error {
	if r.claim == nil || !r.claim.Temporary || r.Settings.Keep || r.unguarded {
		return nil
	}
	err := r.Docker.Guard(ctx, r.Settings.Name, image)
	if err == nil || ctx.Err() != nil || errors.Is(err, engine.ErrInUse) {
		return err
	}
	// An engine may forbid the mount of its socket, which is no reason not to run.
	r.unguarded = true
	r.Terminal.Warn(fmt.Sprintf("the cluster has no guard, so if this run is killed, remove it with `%s`: %v", r.Settings.CleanCommand(), err))
	return nil
}
