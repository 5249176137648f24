package cluster

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Replace gives a stopped node a container of another image, on the same storage, and does not start it.
// The old container's log goes into the folder "before" of logDir.
func (c *Cluster) Replace(ctx context.Context, name quorum.Node, image, logDir string) error {
	node := c.Node(name)
	err := saveLog(ctx, node.docker, node.id, filepath.Join(logDir, "before"), name)
	if err == nil {
		err = node.docker.RemoveContainer(ctx, node.id)
	}
	if err == nil {
		err = c.createContainer(ctx, node, image)
	}
	if err != nil {
		return fmt.Errorf("moving %s to %s: %w", name, image, err)
	}
	return nil
}
