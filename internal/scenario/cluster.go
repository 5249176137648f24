package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/image"
	"github.com/quorumgate/quorumgate/internal/quorum"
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

// FindImage returns the name of a local image for the settings.
func FindImage(ctx context.Context, r *run.Run) (name string, err error) {
	err = r.Terminal.Step("find a broker image", func() (string, error) {
		name, err = resolve(ctx, r, cluster.SpecOf(r.Settings).Image)
		return name, err
	})
	return name, err
}

// resolve leaves the image on every engine.
func resolve(ctx context.Context, r *run.Run, request image.Request) (string, error) {
	name, err := image.Resolve(ctx, r.Docker.Engines[0], request, r.Terminal.Note)
	if err != nil || !r.Docker.Spread() {
		return name, err
	}
	return name, r.Docker.Share(ctx, name, r.Terminal.Note)
}

// ClaimTemporary has the run's cluster removed when the run ends, however it does.
func ClaimTemporary(r *run.Run) {
	r.Claim(run.Claim{Temporary: true, Remove: func(ctx context.Context) error { return Remove(ctx, r) }})
}

// Boot makes a cluster, and describes it for the histories that will be recorded on it.
// The run must have claimed it.
func Boot(ctx context.Context, r *run.Run, spec cluster.Spec, image string) (c *cluster.Cluster, described history.Cluster, err error) {
	if crowd := cluster.Crowded(spec.Size, len(r.Docker.Engines)); r.Docker.Spread() && spec.Size > 1 && crowd != nil {
		r.Terminal.Warn(fmt.Sprintf("%s will hold a majority of the nodes (%s), so no queue outlives that host: list more engines in QG_HOSTS",
			r.Docker.Engines[0].Host, quorum.Join(crowd)))
	}
	err = r.Terminal.Step(fmt.Sprintf("start a new cluster %s with %s", spec.Name, quorum.Count(spec.Size)), func() (string, error) {
		if err := r.Guard(ctx, image); err != nil {
			return "", err
		}
		// A run that was killed may have left networks or volumes.
		if _, err := r.Docker.RemoveCluster(ctx, spec.Name); err != nil {
			return "", err
		}
		if c, err = cluster.Create(ctx, r.Docker, spec, image); err != nil {
			return "", err
		}
		if described, err = describe(ctx, r, c, spec); err != nil {
			c.Close()
			return "", err
		}
		return fmt.Sprintf("%s joined, on RabbitMQ %s", quorum.Join(cluster.Names(c.Nodes)), described.Broker), nil
	})
	return c, described, err
}

func describe(ctx context.Context, r *run.Run, c *cluster.Cluster, spec cluster.Spec) (d history.Cluster, err error) {
	d = history.Cluster{Name: c.Name, Incarnation: c.Incarnation, Image: c.Image, Nodes: c.Size, Timing: string(c.Timing), OwnConf: spec.Conf != ""}
	onePerHost := c.Nodes[:min(c.Size, len(r.Docker.Engines))]
	for _, node := range onePerHost {
		version, err := node.Version(ctx)
		if err != nil {
			return d, err
		}
		if d.Broker = cmp.Or(d.Broker, string(version)); d.Broker != string(version) {
			return d, fmt.Errorf("the image %s holds RabbitMQ %s on %s, and %s on %s: pull it again on each", c.Image, d.Broker, c.Nodes[0].Host(), version, node.Host())
		}
	}
	if r.Docker.Spread() {
		d.Hosts = len(onePerHost)
		d.Machines, err = c.Machines(ctx)
	}
	return d, cmp.Or(err, checkVersion(spec.Image.Version, config.Version(d.Broker), c.Image))
}

func checkVersion(asked, reported config.Version, image string) error {
	switch {
	case asked.Admits(reported):
		return nil
	case asked == "":
		return fmt.Errorf("the image %s holds RabbitMQ %s, and 3.10 or later is needed", image, reported)
	}
	return fmt.Errorf("QG_VERSION asks for %s, but the image %s holds RabbitMQ %s; change QG_VERSION, or name another image in QG_IMAGE",
		asked, image, reported)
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
