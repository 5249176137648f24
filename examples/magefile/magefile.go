//go:build mage

// A project's own magefile, with quorumgate in it.
package main

import (
	"context"
	"fmt"

	"github.com/magefile/mage/mg"

	//mage:import
	"github.com/quorumgate/quorumgate/magefiles/targets"
)

// Release ships the project, but only once a failover has lost nothing.
func Release(ctx context.Context) {
	mg.CtxDeps(ctx, targets.Verify)
	fmt.Println("released")
}
