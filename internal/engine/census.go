package engine

import (
	"context"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
)

// Presence is what there is of one cluster.
type Presence struct {
	Containers, Networks, Volumes int
	// Since is when the oldest of them was made.
	Since time.Time
	// Guarded is true if a run has it, and it will go when that does.
	Guarded bool
}

// Clusters finds all that carries our label, by the cluster's name.
func (f *Fleet) Clusters(ctx context.Context) (map[string]*Presence, error) {
	found := map[string]*Presence{}
	for _, e := range f.Engines {
		if err := e.count(ctx, found, e == f.manager || !f.Spread()); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (e *Engine) count(ctx context.Context, found map[string]*Presence, withOverlays bool) error {
	ours := filters.NewArgs(filters.Arg("label", ClusterLabel))
	of := func(labels Labels, made time.Time) *Presence {
		p := found[labels[ClusterLabel]]
		if p == nil {
			p = &Presence{Since: time.Now()}
			found[labels[ClusterLabel]] = p
		}
		if !made.IsZero() && made.Before(p.Since) {
			p.Since = made
		}
		return p
	}
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: ours})
	if err != nil {
		return err
	}
	for _, c := range containers {
		p := of(c.Labels, time.Unix(c.Created, 0))
		p.Containers, p.Guarded = p.Containers+1, p.Guarded || c.Labels[guardLabel] != "" && State(c.State) == Running
	}
	networks, err := e.api.NetworkList(ctx, network.ListOptions{Filters: ours})
	if err != nil {
		return err
	}
	for _, n := range networks {
		if withOverlays || n.Scope != swarmScope {
			of(n.Labels, n.Created).Networks++
		}
	}
	volumes, err := e.api.VolumeList(ctx, volume.ListOptions{Filters: ours})
	for _, v := range volumes.Volumes {
		made, _ := time.Parse(time.RFC3339, v.CreatedAt) // not every driver says
		of(v.Labels, made).Volumes++
	}
	return err
}
