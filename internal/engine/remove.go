package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"

	"github.com/quorumgate/quorumgate/internal/await"
)

// Removed counts what RemoveCluster took away.
type Removed struct{ Containers, Networks, Volumes int }

// overlayPatience is for a swarm to notice that the last container has left a network.
const overlayPatience = 20 * time.Second

// RemoveCluster removes all that carries a cluster's label, but for our own guards. It goes on after
// an error, and names everything that is left.
func (f *Fleet) RemoveCluster(ctx context.Context, name string) (removed Removed, _ error) {
	if err := f.CallRoll(ctx); err != nil {
		return removed, err
	}
	parts, err := gather(ctx, f, func(e *Engine) ([]Removed, error) {
		var part Removed
		var errs [4]error
		errs[3] = e.removeOtherGuards(ctx, name)
		part.Containers, errs[0] = e.removeContainers(ctx, name)
		part.Volumes, errs[1] = e.removeVolumes(ctx, name)
		part.Networks, errs[2] = e.removeNetworks(ctx, name, "local", 0)
		return []Removed{part}, errors.Join(errs[:]...)
	})
	for _, part := range parts {
		removed = Removed{removed.Containers + part.Containers, removed.Networks + part.Networks, removed.Volumes + part.Volumes}
	}
	if !f.Spread() {
		return removed, errors.Join(err, f.Engines[0].checkNotSpread(ctx, name))
	}
	overlays, overlayErr := f.removeOverlays(ctx, name)
	removed.Networks += overlays
	return removed, errors.Join(err, overlayErr, f.leftBehind(name))
}

func (e *Engine) checkNotSpread(ctx context.Context, cluster string) error {
	if !e.info.Swarm.ControlAvailable {
		return nil
	}
	overlays, err := e.networks(ctx, cluster, swarmScope)
	if len(overlays) > 0 {
		return errors.New("the cluster is spread over this engine's swarm, and only this engine's part was removed: set QG_HOSTS as it was")
	}
	return err
}

func (e *Engine) networks(ctx context.Context, cluster, scope string) ([]network.Summary, error) {
	which := ofCluster(cluster)
	which.Add("scope", scope)
	return e.api.NetworkList(ctx, network.ListOptions{Filters: which})
}

func (f *Fleet) removeOverlays(ctx context.Context, cluster string) (int, error) {
	i := slices.IndexFunc(f.Engines, func(e *Engine) bool { return e.info.Swarm.ControlAvailable && !e.away.Load() })
	if i < 0 {
		return 0, errors.New("the cluster's overlay networks are left, since no manager of the swarm answers")
	}
	removed, err := f.Engines[i].removeNetworks(ctx, cluster, swarmScope, overlayPatience)
	if err != nil {
		return removed, err
	}
	// Each engine drops its own end of an overlay a moment later, and keeps the name taken until then.
	return removed, f.each(ctx, func(e *Engine) error {
		return await.Until(ctx, "the overlay networks to go", overlayPatience, func(ctx context.Context) error {
			left, err := e.networks(ctx, cluster, swarmScope)
			if len(left) > 0 {
				return fmt.Errorf("network %s is left", left[0].Name)
			}
			return err
		})
	})
}

func (f *Fleet) leftBehind(cluster string) (err error) {
	hosts := slices.Sorted(maps.Keys(f.unreachable))
	for _, e := range f.Engines {
		if e.away.Load() {
			hosts = append(hosts, e.Host)
		}
	}
	for _, host := range hosts {
		err = errors.Join(err, fmt.Errorf("%s does not answer, so its containers, volumes and network with the label %s=%s are left", host, ClusterLabel, cluster))
	}
	return err
}

// Destroy removes a container, and the volume that it was made with.
func (e *Engine) Destroy(ctx context.Context, id ContainerID, volume string) error {
	return change(ctx, func(ctx context.Context) error {
		if err := e.removeContainer(ctx, id); err != nil {
			return err
		}
		return e.api.VolumeRemove(ctx, volume, false)
	})
}

// RemoveContainer removes a container, and keeps the volume that it was made with.
func (e *Engine) RemoveContainer(ctx context.Context, id ContainerID) error {
	return change(ctx, func(ctx context.Context) error { return e.removeContainer(ctx, id) })
}

// removeContainer returns once it is gone, even if someone else is removing it.
func (e *Engine) removeContainer(ctx context.Context, id ContainerID) error {
	return await.Until(ctx, "its removal", changePatience, func(ctx context.Context) error {
		switch err := e.api.ContainerRemove(ctx, string(id), container.RemoveOptions{Force: true, RemoveVolumes: true}); {
		case err == nil || errdefs.IsNotFound(err):
			return nil
		case errdefs.IsConflict(err):
			return err
		default:
			return await.Hopeless(err)
		}
	})
}

func (e *Engine) removeContainers(ctx context.Context, cluster string) (int, error) {
	containers, err := e.Containers(ctx, cluster)
	if err != nil {
		return 0, err
	}
	return removeEach(ctx, containers, func(c Container) (string, error) {
		return "container " + c.Name, e.removeContainer(ctx, c.ID)
	})
}

func (e *Engine) removeNetworks(ctx context.Context, cluster, scope string, patience time.Duration) (int, error) {
	networks, err := e.networks(ctx, cluster, scope)
	if err != nil {
		return 0, fmt.Errorf("listing networks: %w", err)
	}
	return removeEach(ctx, networks, func(n network.Summary) (string, error) {
		if patience == 0 {
			return "network " + n.Name, e.api.NetworkRemove(ctx, n.ID)
		}
		return "network " + n.Name, await.Until(ctx, "the swarm to let go of it", patience, func(ctx context.Context) error {
			if err := e.api.NetworkRemove(ctx, n.ID); !errdefs.IsNotFound(err) {
				return err
			}
			return nil
		})
	})
}

func (e *Engine) removeVolumes(ctx context.Context, cluster string) (int, error) {
	listed, err := e.api.VolumeList(ctx, volume.ListOptions{Filters: ofCluster(cluster)})
	if err != nil {
		return 0, fmt.Errorf("listing volumes: %w", err)
	}
	return removeEach(ctx, listed.Volumes, func(v *volume.Volume) (string, error) {
		return "volume " + v.Name, e.api.VolumeRemove(ctx, v.Name, false)
	})
}

// removeEach removes objects side by side, and lets no failure stop the others.
func removeEach[T any](ctx context.Context, objects []T, remove func(T) (what string, err error)) (int, error) {
	var mu sync.Mutex
	var failures []error
	panicked := await.Each(ctx, objects, func(_ context.Context, object T) error {
		if what, err := remove(object); err != nil && !errdefs.IsNotFound(err) {
			mu.Lock()
			defer mu.Unlock()
			failures = append(failures, fmt.Errorf("%s is left: %w", what, err))
		}
		return nil
	})
	return len(objects) - len(failures), errors.Join(append(failures, panicked)...)
}
