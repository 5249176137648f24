package scenario

import (
	"context"
	"errors"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
)

// OnFreshCluster runs a target whose work makes clusters for itself alone, which go when it ends.
func OnFreshCluster(ctx context.Context, target run.Target, work func(context.Context, *run.Run) error) error {
	return run.Do(ctx, target, func(ctx context.Context, r *run.Run) error {
		if err := RefuseStanding(ctx, r); err != nil {
			return err
		}
		ClaimTemporary(r)
		return work(ctx, r)
	})
}

// Alone boots a cluster for the work of one job, and saves the brokers' logs after it.
func Alone(ctx context.Context, r *run.Run, job string, spec cluster.Spec, work func(*cluster.Cluster, history.Cluster) error) error {
	image, err := FindImage(ctx, r)
	if err != nil {
		return err
	}
	err = await.Safely(func() error {
		c, described, err := Boot(ctx, r, spec, image)
		if err != nil {
			return err
		}
		defer c.Close()
		return work(c, described)
	})
	return errors.Join(err, run.Regardless(ctx, func(ctx context.Context) error { return SaveLogs(ctx, r, job, err != nil) }))
}

// RefuseStanding is an error if a cluster stands under the run's name. Someone may be debugging it.
func RefuseStanding(ctx context.Context, r *run.Run) error {
	if err := r.Docker.AwaitOtherGuards(ctx, r.Settings.Name); err != nil {
		return err
	}
	containers, err := r.Docker.Containers(ctx, r.Settings.Name)
	if err != nil || len(containers) == 0 {
		return err
	}
	return fmt.Errorf("the cluster %s is already standing, and %s needs a fresh one, so it was left as it is; "+
		"look at it with `%s`, remove it with `%s`, or set QG_NAME to run beside it",
		r.Settings.Name, r.Target.Name, r.Settings.Command("status"), r.Settings.CleanCommand())
}

// ClaimTemporary has the run's cluster removed when the run ends, however it does.
func ClaimTemporary(r *run.Run) {
	r.Claim(run.Claim{Temporary: true, Remove: func(ctx context.Context) error { return Remove(ctx, r) }})
}

// SaveLogs puts the brokers' logs in a folder of the results, and says where if they are likely to be wanted.
func SaveLogs(ctx context.Context, r *run.Run, folder string, announce bool) error {
	dir := r.Results.Dir(folder)
	saved, err := cluster.SaveLogs(ctx, r.Docker, r.Settings.Name, dir)
	if announce && saved > 0 {
		r.Terminal.Say("The brokers' logs are in " + dir + ".")
	}
	return err
}

// Remove removes all that carries the label of the run's cluster.
func Remove(ctx context.Context, r *run.Run) error {
	return r.Terminal.Step("remove the cluster "+r.Settings.Name, func() (string, error) {
		removed, err := r.Docker.RemoveCluster(ctx, r.Settings.Name)
		if err != nil {
			return "", fmt.Errorf("the clean-up failed: %w\nremove the cause, and then run `%s`", err, r.Settings.CleanCommand())
		}
		if removed.Containers+removed.Networks+removed.Volumes == 0 {
			return "there was nothing to remove", nil
		}
		return fmt.Sprintf("%d containers, %d networks, %d volumes", removed.Containers, removed.Networks, removed.Volumes), nil
	})
}
