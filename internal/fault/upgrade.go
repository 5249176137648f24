package fault

import (
	"context"

	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Upgrade stops a node in good order, and has the heal start it from another image.
func Upgrade(node quorum.Node, image string) Fault {
	f := Stop(Only(node))
	f.finish = func(ctx context.Context, s Scene, _ []quorum.Node) error {
		return s.Queue.Replace(ctx, node, image, s.LogDir)
	}
	return f
}
