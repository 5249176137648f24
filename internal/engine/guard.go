package engine

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"

	"github.com/quorumgate/quorumgate/internal/await"
)

// guardLabel tells a guard from a node.
const guardLabel = "quorumgate.guard"

const (
	usualSocket   = "/var/run/docker.sock"
	sweepPatience = 30 * time.Second
)

// A broker's image has no HTTP client but Erlang. That starts only once it is needed.
const guardCommand = `read -r _; exec erl -noshell +S 1:1 -eval "$PROGRAM"`

//go:embed guard.erl
var guardProgram string

// guard is a container that waits on its input, which the engine closes when our connection ends, however it does.
type guard struct {
	id             ContainerID
	cluster, image string
	lifeline       types.HijackedResponse
}

// Guard has the cluster removed if this process dies before it calls Dismiss. The image must be a broker's.
func (f *Fleet) Guard(ctx context.Context, cluster, image string) error {
	return f.each(ctx, func(e *Engine) error { return e.postGuard(ctx, cluster, image) })
}

// postGuard does nothing if a guard stands already.
func (e *Engine) postGuard(ctx context.Context, cluster, image string) (err error) {
	if e.guard != nil {
		return nil
	}
	if err := e.awaitOtherGuards(ctx, cluster); err != nil {
		return err
	}
	if err := e.removeOtherGuards(ctx, cluster); err != nil {
		return err
	}
	// Our path to the socket is not the engine's own if we are in a container, or the engine is in a virtual machine.
	sockets := []string{usualSocket}
	if path, isLocal := strings.CutPrefix(e.api.DaemonHost(), "unix://"); isLocal && !e.isDesktop() {
		sockets = slices.Compact([]string{path, usualSocket})
	}
	for _, socket := range sockets {
		if err = change(ctx, func(ctx context.Context) error { return e.startGuard(ctx, cluster, image, socket) }); err == nil {
			return nil
		}
		if e.guard == nil && errdefs.IsConflict(err) { // another run has just taken the guard's name
			e.yielded = true
			return ErrInUse
		}
		err = errors.Join(err, e.dismiss(ctx))
	}
	return err
}

func (e *Engine) startGuard(ctx context.Context, cluster, image, socket string) error {
	filter, err := filters.ToJSON(ofCluster(cluster))
	if err != nil {
		return err
	}
	created, err := e.api.ContainerCreate(ctx, &container.Config{
		Image: image, User: "0", Entrypoint: []string{"sh", "-c", guardCommand}, OpenStdin: true, StdinOnce: true, NetworkDisabled: true,
		Env:    []string{"HOME=/tmp", "ERL_CRASH_DUMP_SECONDS=0", "PROGRAM=" + guardProgram, "FILTER=" + url.QueryEscape(filter), "ENGINE=" + e.info.ID},
		Labels: Labels{ClusterLabel: cluster, guardLabel: "true"},
	}, &container.HostConfig{
		AutoRemove: true, NetworkMode: "none", ReadonlyRootfs: true, CapDrop: []string{"ALL"}, SecurityOpt: []string{"label=disable"},
		LogConfig: container.LogConfig{Type: "none"},
		Mounts:    []mount.Mount{{Type: mount.TypeBind, Source: socket, Target: "/engine.sock"}},
	}, nil, nil, "quorumgate-"+cluster+"-guard")
	if err != nil {
		return err
	}
	e.guard = &guard{id: ContainerID(created.ID), cluster: cluster, image: image}
	if e.guard.lifeline, err = e.api.ContainerAttach(ctx, created.ID, container.AttachOptions{Stream: true, Stdin: true, Stdout: true}); err != nil {
		return err
	}
	go keepAlive(e.guard.lifeline.Conn)
	return e.api.ContainerStart(ctx, created.ID, container.StartOptions{})
}

// keepAlive keeps a proxy from dropping the lifeline as idle. The guard acts only on a whole line, or the end.
func keepAlive(lifeline io.Writer) {
	for range time.Tick(20 * time.Second) {
		if _, err := lifeline.Write([]byte(" ")); err != nil {
			return
		}
	}
}

// ErrInUse means that a run which does not share our lock, as in another container, has a cluster of that name.
var ErrInUse = errors.New("another run on this engine is using a cluster of that name: wait for it to end, or set QG_NAME to run beside it")

// AwaitOtherGuards gives the guard of a run that was killed the time to finish. One that stays is a live run's.
func (f *Fleet) AwaitOtherGuards(ctx context.Context, cluster string) error {
	return f.each(ctx, func(e *Engine) error { return e.awaitOtherGuards(ctx, cluster) })
}

func (e *Engine) awaitOtherGuards(ctx context.Context, cluster string) error {
	err := await.Until(ctx, "another run's guard to go", sweepPatience, func(ctx context.Context) error {
		guards, err := e.otherGuards(ctx, cluster)
		if err != nil {
			return await.Hopeless(err)
		}
		if slices.ContainsFunc(guards, func(g Container) bool { return g.State == Running }) {
			return ErrInUse
		}
		return nil
	})
	if errors.Is(err, ErrInUse) {
		e.yielded = true
		return cmp.Or(context.Cause(ctx), ErrInUse)
	}
	return err
}

// Yielded is true once the cluster's name has turned out to be another run's. Nothing under it is then ours to remove.
func (f *Fleet) Yielded() bool {
	return slices.ContainsFunc(f.Engines, func(e *Engine) bool { return e.yielded })
}

func (e *Engine) otherGuards(ctx context.Context, cluster string) ([]Container, error) {
	guards, err := e.list(ctx, filters.NewArgs(filters.Arg("label", ClusterLabel+"="+cluster), filters.Arg("label", guardLabel)))
	return slices.DeleteFunc(guards, func(g Container) bool { return e.guard != nil && g.ID == e.guard.id }), err
}

// Dismiss removes the guards, and leaves the cluster as it is. One whose host is away stays, to clean that up.
func (f *Fleet) Dismiss(ctx context.Context) error {
	return f.each(ctx, func(e *Engine) error { return e.dismiss(ctx) })
}

func (e *Engine) dismiss(ctx context.Context) error {
	g := e.guard
	if e.guard = nil; g == nil {
		return nil
	}
	if g.lifeline.Conn != nil {
		defer g.lifeline.Close()
	}
	if err := e.removeContainer(context.WithoutCancel(ctx), g.id); err != nil {
		return fmt.Errorf("removing the cluster's guard: %w", err)
	}
	return nil
}

// removeOtherGuards ends those of runs that were killed, which would sweep away what we make.
func (e *Engine) removeOtherGuards(ctx context.Context, cluster string) error {
	guards, err := e.otherGuards(ctx, cluster)
	for _, g := range guards {
		err = errors.Join(err, e.removeContainer(ctx, g.ID))
	}
	return err
}
