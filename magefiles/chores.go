package main

import (
	"context"

	"github.com/magefile/mage/sh"

	"github.com/quorumgate/quorumgate/internal/bench"
)

// Test (for developers) runs every test, those against real brokers included.
func Test() error {
	// Two clusters at a time, since each spends much of its time waiting.
	return sh.RunV("go", "test", "-count=1", "-parallel=2", "-timeout=30m", "./...")
}

// Matrix (for developers) runs the product on every series and cluster size.
func Matrix() error {
	return sh.RunV("go", "test", "-count=1", "-timeout=3h", "-v", "-tags=matrix", "-run=Matrix", "./internal/e2e")
}

// Lint (for developers) runs golangci-lint on all code, tests included.
func Lint() error {
	// The linter has a module file of its own, since importers would inherit it from go.mod.
	return sh.RunV("go", "tool", "-modfile=ci/tools.mod", "golangci-lint", "run", "--config=ci/golangci.yml", "./...")
}

// Bench (for developers) measures speed and memory, beside the command in QG_BASELINE if that is set.
func Bench(ctx context.Context) error { return bench.Run(ctx) }
