package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/docker/go-connections/nat"
)

// ContainerID names a container that we made, or found by our label.
type ContainerID string

// State is Docker's word for what a container is doing.
type State string

// The states that we tell apart. In all others the process is gone.
const (
	Running State = "running"
	Paused  State = "paused"
)

// Container is what a listing tells.
type Container struct {
	Engine   *Engine
	ID       ContainerID
	Name     string
	ImageID  string
	State    State
	Labels   Labels
	Networks []string
}

// ContainerSpec describes a container with one volume of its own.
type ContainerSpec struct {
	Name, Hostname, Image, User string
	Command, Env                []string
	// Labels go on the container and on its volume.
	Labels             Labels
	Volume, VolumePath string
	// Device, if set, holds the volume's ext4 filesystem. The engine mounts it for as long as the container runs.
	Device  string
	Network string
	// Ports maps a container's TCP port to its address on the host.
	Ports map[uint16]netip.AddrPort
}

// CreateContainer makes the container and its volume, and does not start it.
func (e *Engine) CreateContainer(ctx context.Context, spec ContainerSpec) (id ContainerID, err error) {
	config := &container.Config{
		Hostname: spec.Hostname, Image: spec.Image, User: spec.User, Entrypoint: spec.Command,
		Env: spec.Env, Labels: spec.Labels, ExposedPorts: nat.PortSet{},
	}
	host := &container.HostConfig{
		NetworkMode:  container.NetworkMode(spec.Network),
		PortBindings: nat.PortMap{},
		// The daemon's default driver may be one whose logs cannot be read back.
		LogConfig: container.LogConfig{Type: "json-file"},
		Mounts: []mount.Mount{{
			Type: mount.TypeVolume, Source: spec.Volume, Target: spec.VolumePath,
			VolumeOptions: &mount.VolumeOptions{Labels: spec.Labels},
		}},
	}
	if spec.Device != "" {
		host.Mounts[0].VolumeOptions.DriverConfig = &mount.Driver{Name: "local", Options: map[string]string{"type": "ext4", "device": spec.Device, "o": "noinit_itable"}}
	}
	for inside, outside := range spec.Ports {
		port := nat.Port(fmt.Sprintf("%d/tcp", inside))
		config.ExposedPorts[port] = struct{}{}
		host.PortBindings[port] = []nat.PortBinding{{HostIP: outside.Addr().String(), HostPort: strconv.Itoa(int(outside.Port()))}}
	}
	err = change(ctx, func(ctx context.Context) error {
		created, err := e.api.ContainerCreate(ctx, config, host, nil, nil, spec.Name)
		id = ContainerID(created.ID)
		return err
	})
	return id, err
}

// Containers lists a cluster's containers, in whatever state, but for its guards and those on a host that is away.
func (f *Fleet) Containers(ctx context.Context, cluster string) ([]Container, error) {
	return gather(ctx, f, func(e *Engine) ([]Container, error) { return e.Containers(ctx, cluster) })
}

// Containers lists those of one engine.
func (e *Engine) Containers(ctx context.Context, cluster string) ([]Container, error) {
	containers, err := e.list(ctx, ofCluster(cluster))
	return slices.DeleteFunc(containers, func(c Container) bool { return c.Labels[guardLabel] != "" }), err
}

func (e *Engine) list(ctx context.Context, which filters.Args) ([]Container, error) {
	ctx, cancel := context.WithTimeout(ctx, changePatience)
	defer cancel()
	listed, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: which})
	if err != nil {
		return nil, fmt.Errorf("listing containers: %w", err)
	}
	containers := make([]Container, len(listed))
	for i, c := range listed {
		containers[i] = Container{Engine: e, ID: ContainerID(c.ID), ImageID: c.ImageID, State: State(c.State), Labels: c.Labels}
		if len(c.Names) > 0 {
			containers[i].Name = strings.TrimPrefix(c.Names[0], "/")
		}
		if c.NetworkSettings != nil {
			containers[i].Networks = slices.Collect(maps.Keys(c.NetworkSettings.Networks))
		}
	}
	return containers, nil
}

// Env returns the variables that a container was made with.
func (e *Engine) Env(ctx context.Context, id ContainerID) (map[string]string, error) {
	details, err := e.api.ContainerInspect(ctx, string(id))
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	for _, entry := range details.Config.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env, nil
}

// Root is where this process sees the files of a running container of a local engine.
func (e *Engine) Root(ctx context.Context, id ContainerID) (string, error) {
	details, err := e.api.ContainerInspect(ctx, string(id))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("/proc/%d/root", details.State.Pid), nil
}

// Start starts a container that is new or has exited.
func (e *Engine) Start(ctx context.Context, id ContainerID) error {
	return change(ctx, func(ctx context.Context) error {
		return e.api.ContainerStart(ctx, string(id), container.StartOptions{})
	})
}

// Signal is sent to a container's main process.
type Signal string

// The signals that end a broker.
const (
	Terminate Signal = "SIGTERM"
	Kill      Signal = "SIGKILL"
)

// Signal sends a signal. Unlike `docker stop`, it never follows up with another.
func (e *Engine) Signal(ctx context.Context, id ContainerID, signal Signal) error {
	return change(ctx, func(ctx context.Context) error { return e.api.ContainerKill(ctx, string(id), string(signal)) })
}

// Pause returns once every process of a container is frozen.
func (e *Engine) Pause(ctx context.Context, id ContainerID) error {
	return change(ctx, func(ctx context.Context) error { return e.api.ContainerPause(ctx, string(id)) })
}

// Unpause thaws a paused container.
func (e *Engine) Unpause(ctx context.Context, id ContainerID) error {
	return change(ctx, func(ctx context.Context) error { return e.api.ContainerUnpause(ctx, string(id)) })
}

// AwaitExit returns a container's exit status once it is not running.
func (e *Engine) AwaitExit(ctx context.Context, id ContainerID) (int, error) {
	exited, failed := e.api.ContainerWait(ctx, string(id), container.WaitConditionNotRunning)
	select {
	case exit := <-exited:
		if exit.Error != nil {
			return 0, errors.New(exit.Error.Message)
		}
		return int(exit.StatusCode), nil
	case err := <-failed:
		return 0, err
	}
}

// CopyLog writes all that a container has printed.
func (e *Engine) CopyLog(ctx context.Context, id ContainerID, to io.Writer) error {
	log, err := e.api.ContainerLogs(ctx, string(id), container.LogsOptions{ShowStdout: true, ShowStderr: true})
	if err != nil {
		return err
	}
	defer log.Close()
	_, err = stdcopy.StdCopy(to, to, log)
	return err
}
