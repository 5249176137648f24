package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/swarm"

	"github.com/quorumgate/quorumgate/internal/await"
)

// Fleet is the engines that a cluster is spread over: one, or several of one swarm. It never changes that swarm's members.
type Fleet struct {
	// Engines are those that answered, in the order in which they were listed.
	Engines []*Engine
	// ID tells it from other fleets, whichever of its engines answer.
	ID string

	// manager makes the overlay networks. A fleet that is not given by QG_HOSTS has none.
	manager *Engine
	// unreachable says why each of the other hosts did not answer.
	unreachable map[string]error
}

// Connect reaches the hosts, or with none, the engine that the docker command would. Some must answer.
func Connect(ctx context.Context, hosts ...string) (*Fleet, error) {
	if len(hosts) == 0 {
		e, err := connect(ctx, "")
		if err != nil {
			return nil, err
		}
		return &Fleet{Engines: []*Engine{e}, ID: e.ID}, nil
	}
	f := &Fleet{ID: strings.Join(slices.Sorted(slices.Values(hosts)), ","), unreachable: map[string]error{}}
	engines, failures := make([]*Engine, len(hosts)), make([]error, len(hosts))
	panicked := await.Each(ctx, hosts, func(ctx context.Context, host string) error {
		i := slices.Index(hosts, host)
		engines[i], failures[i] = connect(ctx, host)
		return nil
	})
	for i, e := range engines {
		if e == nil {
			f.unreachable[hosts[i]] = failures[i]
			continue
		}
		if f.Engines = append(f.Engines, e); f.manager == nil && e.info.Swarm.ControlAvailable {
			f.manager = e
		}
	}
	if f.Engines == nil || panicked != nil {
		return nil, errors.Join(append(failures, panicked, f.Close())...)
	}
	return f, nil
}

// Close drops the connections.
func (f *Fleet) Close() (err error) {
	for _, e := range f.Engines {
		err = errors.Join(err, e.api.Close())
	}
	return err
}

// Spread is true for the hosts of QG_HOSTS, whose loopback is not ours.
func (f *Fleet) Spread() bool { return f.Engines[0].Host != "" }

// Unreachable says which hosts did not answer, if any did not.
func (f *Fleet) Unreachable() (err error) {
	for _, host := range slices.Sorted(maps.Keys(f.unreachable)) {
		err = errors.Join(err, f.unreachable[host])
	}
	return err
}

// Check is an error unless a cluster can be made: all hosts answer, and are different members of one swarm.
func (f *Fleet) Check(ctx context.Context) error {
	if err := f.Unreachable(); err != nil || !f.Spread() {
		return err
	}
	const remedy = "quorumgate never changes a swarm: join the engines with `docker swarm init` and `docker swarm join`"
	seen := map[string]string{}
	for _, e := range f.Engines {
		if e.info.Swarm.LocalNodeState != swarm.LocalNodeStateActive {
			return fmt.Errorf("%s in QG_HOSTS is in no swarm; %s", e.Host, remedy)
		}
		if other := seen[e.info.Swarm.NodeID]; other != "" {
			return fmt.Errorf("%s and %s in QG_HOSTS are the same engine", other, e.Host)
		}
		seen[e.info.Swarm.NodeID] = e.Host
	}
	if f.manager == nil {
		return errors.New("none of QG_HOSTS is a manager of its swarm, and only a manager can make networks: list one")
	}
	return f.each(ctx, func(e *Engine) error {
		if _, _, err := f.manager.api.NodeInspectWithRaw(ctx, e.info.Swarm.NodeID); err != nil {
			return fmt.Errorf("the swarm of %s does not know it (%w); %s", f.manager.Host, err, remedy)
		}
		return nil
	})
}

// each works on every engine that is not away, side by side, and lets no failure stop the others.
func (f *Fleet) each(ctx context.Context, work func(*Engine) error) error {
	_, err := gather(ctx, f, func(e *Engine) ([]struct{}, error) { return nil, work(e) })
	return err
}

func gather[T any](ctx context.Context, f *Fleet, ask func(*Engine) ([]T, error)) ([]T, error) {
	answers, failures := make([][]T, len(f.Engines)), make([]error, len(f.Engines))
	panicked := await.Each(ctx, f.Engines, func(_ context.Context, e *Engine) error {
		if e.away.Load() {
			return nil
		}
		i := slices.Index(f.Engines, e)
		if answers[i], failures[i] = ask(e); failures[i] != nil && e.Host != "" {
			failures[i] = fmt.Errorf("on %s: %w", e.Host, failures[i])
		}
		return nil
	})
	return slices.Concat(answers...), errors.Join(append(failures, panicked)...)
}

// CallRoll has each host that does not answer count as away, so that it cannot hold up the clean-up of the others.
func (f *Fleet) CallRoll(ctx context.Context) error {
	if !f.Spread() {
		return nil
	}
	return await.Each(ctx, f.Engines, func(ctx context.Context, e *Engine) error {
		if silent := e.Ping(ctx) != nil; ctx.Err() == nil {
			e.away.Store(silent)
		}
		return context.Cause(ctx)
	})
}
