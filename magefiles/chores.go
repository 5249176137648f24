package main

import (
	"context"
	"errors"
	"os"

	"github.com/magefile/mage/sh"

	"github.com/quorumgate/quorumgate/internal/bench"
	"github.com/quorumgate/quorumgate/internal/release"
)

// Test (for developers) runs the tests, those against real brokers included.
func Test() error {
	// Three clusters at a time, since each spends much of its time waiting.
	return sh.RunV("go", "test", "-count=1", "-parallel=3", "-timeout=45m", "./...")
}

// Matrix (for developers) runs the tests that Test has no time for too, and the product on every series and cluster size.
func Matrix() error {
	return sh.RunV("go", "test", "-count=1", "-parallel=2", "-timeout=4h", "-v", "-tags=matrix", "./internal/e2e")
}

// Examples (for developers) shows ten times over that each naive example client fails for its rule, and each careful one passes.
func Examples() error {
	return sh.RunV("go", "test", "-count=10", "-parallel=2", "-timeout=2h", "-v", "-run=TestExamples", "./internal/e2e")
}

// Lint (for developers) runs golangci-lint on all code, tests included, and actionlint on the workflow.
func Lint() error {
	// The linters have module files of their own, since importers would inherit them from go.mod.
	return errors.Join(
		sh.RunV("go", "tool", "-modfile=ci/tools.mod", "golangci-lint", "run", "--config=ci/golangci.yml", "./..."),
		sh.RunV("go", "tool", "-modfile=ci/actionlint.mod", "actionlint", "ci/github-actions.yml"))
}

// Dist (for developers) builds static binaries for Linux and macOS into dist/, with their checksums.
func Dist() error {
	if err := os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -trimpath"); err != nil {
		return err
	}
	return release.Build(".", "dist", release.Systems...)
}

// Bench (for developers) measures speed and memory, beside the command in QG_BASELINE if that is set.
func Bench(ctx context.Context) error { return bench.Run(ctx) }
