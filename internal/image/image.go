// Package image finds, pulls or builds a broker image.
package image

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/engine"
)

// Request is an exact image, or else any image of a version.
type Request struct {
	Exact   string
	Version config.Version
}

// Allows says whether Resolve could have chosen name.
func (r Request) Allows(name string) bool {
	return slices.Contains(r.candidates(), name) || r.Exact == "" && name == builtName(r.Version.Series())
}

// candidates are the names to look for, best first. The first is the one to pull.
func (r Request) candidates() []string {
	if r.Exact != "" {
		return []string{r.Exact}
	}
	official := "rabbitmq:" + string(r.Version)
	return []string{official + "-management", official, official + "-management-alpine", official + "-alpine", builtName(r.Version)}
}

// Resolve returns the name of a local image for the request. It pulls the
// official one if there is none, and builds one if that fails too.
func Resolve(ctx context.Context, docker *engine.Engine, r Request, progress func(string)) (string, error) {
	candidates := r.candidates()
	for _, name := range candidates {
		if id, err := docker.ImageID(ctx, name); id != "" || err != nil {
			return name, err
		}
	}
	name := candidates[0]
	progress("pulling " + name)
	pullErr := docker.Pull(ctx, name, progress)
	switch {
	case pullErr == nil || ctx.Err() != nil:
		return name, pullErr
	case r.Exact != "":
		return "", fmt.Errorf("the image %s is not on this engine, and cannot be pulled (%w); "+
			"check QG_IMAGE, or `docker pull` it first if its registry needs a login", name, pullErr)
	}
	progress(fmt.Sprintf("cannot pull it: %v", pullErr))
	built, err := build(ctx, docker, r.Version.Series(), progress)
	if err != nil {
		return "", fmt.Errorf("no image of RabbitMQ %s: %s cannot be pulled (%w), and none can be built (%w); "+
			"check QG_VERSION, or load an image and name it in QG_IMAGE", r.Version, name, pullErr, err)
	}
	return built, nil
}

// releaseCommand finds the broker's own application folder, as boot.sh finds its plugins.
const releaseCommand = `server=$(readlink -f "$(PATH=/usr/lib/rabbitmq/bin:$PATH command -v rabbitmq-server)"); ls "${server%/sbin/*}/plugins"`

var releasePattern = regexp.MustCompile(`(?m)^rabbit-(\d+\.\d+\.\d+)`)

// Release says which RabbitMQ a local image holds, without booting it. Its container carries the cluster's label.
func Release(ctx context.Context, docker *engine.Engine, cluster, name string) (config.Version, error) {
	output, err := docker.Output(ctx, cluster, name, releaseCommand)
	if err != nil {
		return "", err
	}
	match := releasePattern.FindStringSubmatch(output)
	if match == nil {
		return "", fmt.Errorf("the image %s holds no RabbitMQ where the official images or Debian have it", name)
	}
	return config.Version(match[1]), nil
}
