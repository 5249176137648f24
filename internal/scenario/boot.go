package scenario

import (
	"cmp"
	"context"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/image"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/run"
)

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

// Boot makes a cluster, and describes it for the histories that will be recorded on it.
// The run must have claimed it.
func Boot(ctx context.Context, r *run.Run, spec cluster.Spec, image string) (c *cluster.Cluster, described history.Cluster, err error) {
	if r.Docker.Spread() && spec.Size > 1 && quorum.Crowded(spec.Size, len(r.Docker.Engines)) {
		r.Terminal.Warn(r.Docker.Engines[0].Host + " will hold a majority of the nodes, so no queue outlives that host: list more engines in QG_HOSTS")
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
	if spec.OwnDisks {
		if err := c.CheckAlarms(ctx); err != nil {
			return d, fmt.Errorf("%w from the start: a node's own disk has 8 GiB, so lower disk_free_limit in QG_CONF", err)
		}
	}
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
