// Package engine is the only importer of the Docker client. It keeps to what
// API 1.41 offers, and acts only on objects that carry ClusterLabel.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	dockerconfig "github.com/docker/cli/cli/config"
	dockercontext "github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
)

// ClusterLabel marks everything that we make. Its value is the cluster's name.
const ClusterLabel = "quorumgate.cluster"

const (
	connectPatience = 15 * time.Second
	pingPatience    = 10 * time.Second
	changePatience  = time.Minute
)

// Labels are a Docker object's labels.
type Labels = map[string]string

// Engine is a connection to one Docker daemon.
type Engine struct {
	// ID is the daemon's own, and so the same by whichever address it is reached. Cloned machines differ in it only within a swarm.
	ID string
	// Host is its entry in QG_HOSTS, if it has one.
	Host string

	api     *client.Client
	info    system.Info
	yielded bool
	// resting is the guard that Leave has dismissed.
	guard, resting *guard
	away           atomic.Bool
}

// connect takes an address or the name of a context. With neither, it finds
// the daemon as the docker command does: by DOCKER_HOST, or else by the current context.
func connect(ctx context.Context, host string) (*Engine, error) {
	remedy := "start Docker, or point DOCKER_HOST or `docker context use` at an engine that you may use"
	if host != "" {
		remedy = "check " + host + " in QG_HOSTS"
	}
	options, err := clientOptions(host)
	if err != nil {
		return nil, fmt.Errorf("cannot find Docker: %w; %s", err, remedy)
	}
	api, err := client.NewClientWithOpts(append(options, client.WithAPIVersionNegotiation())...)
	if err != nil {
		return nil, fmt.Errorf("cannot find Docker: %w; %s", err, remedy)
	}
	ctx, cancel := context.WithTimeout(ctx, connectPatience)
	defer cancel()
	info, err := api.Info(ctx)
	if err != nil {
		_ = api.Close() // nothing is open yet
		return nil, fmt.Errorf("cannot reach Docker at %s (%w); %s", cmp.Or(host, api.DaemonHost()), err, remedy)
	}
	return &Engine{ID: info.ID + info.Swarm.NodeID, Host: host, api: api, info: info}, nil
}

func (e *Engine) isDesktop() bool { return e.info.OperatingSystem == "Docker Desktop" }

// IsLocal is true if the daemon sees this process's files.
func (e *Engine) IsLocal() bool {
	_, err := os.Stat(e.info.DockerRootDir)
	return err == nil && !e.isDesktop() && strings.HasPrefix(e.api.DaemonHost(), "unix://")
}

// Leave prepares for the engine's host to be cut off. It is then asked nothing, since no answer would come,
// and has no guard, which would take a broken connection for our death.
func (e *Engine) Leave(ctx context.Context) error {
	e.resting = e.guard
	err := e.dismiss(ctx)
	e.away.Store(err == nil)
	return err
}

// Return undoes Leave.
func (e *Engine) Return(ctx context.Context) error {
	if e.away.Store(false); e.resting == nil {
		return nil
	}
	return e.postGuard(ctx, e.resting.cluster, e.resting.image)
}

// Ping is an error unless the daemon answers soon.
func (e *Engine) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingPatience)
	defer cancel()
	_, err := e.api.Ping(ctx)
	return err
}

func clientOptions(host string) ([]client.Opt, error) {
	const defaultContext = "default"
	name := cmp.Or(host, defaultContext)
	switch address := cmp.Or(host, os.Getenv(client.EnvOverrideHost)); {
	case strings.HasPrefix(address, "ssh://"):
		return (&dockercontext.Endpoint{EndpointMeta: dockercontext.EndpointMeta{Host: address}}).ClientOpts()
	case strings.Contains(host, "://"):
		return []client.Opt{client.WithTLSClientConfigFromEnv(), client.WithHost(host)}, nil
	case host == "" && os.Getenv(client.EnvOverrideHost) == "":
		name = cmp.Or(os.Getenv("DOCKER_CONTEXT"), dockerconfig.LoadDefaultConfigFile(os.Stderr).CurrentContext, name)
	}
	if name == defaultContext {
		return []client.Opt{client.FromEnv}, nil
	}
	endpoint, err := contextEndpoint(name)
	if err != nil {
		return nil, fmt.Errorf("reading the Docker context %q: %w", name, err)
	}
	return endpoint.ClientOpts()
}

func contextEndpoint(name string) (dockercontext.Endpoint, error) {
	contexts := store.New(dockerconfig.ContextStoreDir(), store.NewConfig(nil,
		store.EndpointTypeGetter(dockercontext.DockerEndpoint, func() any { return &dockercontext.EndpointMeta{} })))
	metadata, err := contexts.GetMetadata(name)
	if err != nil {
		return dockercontext.Endpoint{}, err
	}
	endpoint, err := dockercontext.EndpointFromContext(metadata)
	if err != nil {
		return dockercontext.Endpoint{}, err
	}
	return dockercontext.WithTLSData(contexts, name, endpoint)
}

// change runs a call that makes or changes something, and does not let ctx cut
// it short: the daemon would finish it anyway, after our clean-up had looked.
func change(ctx context.Context, call func(context.Context) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), changePatience)
	defer cancel()
	return call(ctx)
}

func ofCluster(name string) filters.Args {
	return filters.NewArgs(filters.Arg("label", ClusterLabel+"="+name))
}
