package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/image"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Spec is what a cluster is asked to be.
type Spec struct {
	Name   string
	Size   int
	Image  image.Request
	Timing config.Timing
	// Conf is the text of the user's rabbitmq.conf.
	Conf string
	// OwnDisks gives each node a filesystem whose power can be cut.
	OwnDisks bool
	// QuickHeartbeat has fast timing cover the clients' connections too.
	QuickHeartbeat bool
}

// SpecOf is the cluster that the settings ask for.
func SpecOf(s config.Settings) Spec {
	return Spec{Name: s.Name, Size: s.Nodes, Image: image.Request{Exact: s.Image, Version: s.Version}, Timing: s.Timing, Conf: s.Conf}
}

func (s Spec) confDigest() string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Conf))) }

// Difference says how the cluster differs from spec, or nothing if it does not.
func (c *Cluster) Difference(ctx context.Context, spec Spec) (string, error) {
	switch {
	case c.fleet.Unreachable() != nil:
		return "some of its hosts do not answer", nil
	case c.Size == 0 || len(c.Nodes) != c.Size:
		return "it is half built, or a node was removed: it has only " + quorum.Join(Names(c.Nodes)), nil
	case c.Size != spec.Size:
		return fmt.Sprintf("it has %d nodes, and QG_NODES asks for %d", c.Size, spec.Size), nil
	case !spec.Image.Allows(c.Image):
		return fmt.Sprintf("it runs the image %s, which QG_IMAGE and QG_VERSION do not ask for", c.Image), nil
	case c.confDigest != spec.confDigest():
		return "it was made with another QG_CONF", nil
	case c.Timing != spec.Timing:
		return fmt.Sprintf("it has %s timing, and the settings ask for %s", c.Timing, spec.Timing), nil
	}
	id, err := c.Nodes[c.Size-1].docker.ImageID(ctx, c.Image)
	if err == nil && id != c.imageID {
		return fmt.Sprintf("the image %s has changed since it was made", c.Image), nil
	}
	return "", err
}
