package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"

	"github.com/quorumgate/quorumgate/internal/await"
)

// Removed counts what RemoveCluster took away.
type Removed struct{ Containers, Networks, Volumes int }

// RemoveCluster removes all that carries a cluster's label, but for our own guard. It goes on after
// an error, and names everything that is left.
func (e *Engine) RemoveCluster(ctx context.Context, name string) (Removed, error) {
	var removed Removed
	var errs [4]error
	errs[3] = e.removeOtherGuards(ctx, name)
	removed.Containers, errs[0] = e.removeContainers(ctx, name)
	removed.Volumes, errs[1] = e.removeVolumes(ctx, name)
	removed.Networks, errs[2] = e.removeNetworks(ctx, name)
	return removed, errors.Join(errs[:]...)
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

func (e *Engine) removeNetworks(ctx context.Context, cluster string) (int, error) {
	networks, err := e.api.NetworkList(ctx, network.ListOptions{Filters: ofCluster(cluster)})
	if err != nil {
		return 0, fmt.Errorf("listing networks: %w", err)
	}
	return removeEach(ctx, networks, func(n network.Summary) (string, error) {
		return "network " + n.Name, e.api.NetworkRemove(ctx, n.ID)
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
