// Package release knows how this copy of quorumgate was built, and builds the stand-alone ones.
package release

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"

	"al.essio.dev/pkg/shellescape"
)

const module = "github.com/quorumgate/quorumgate"

// stamp is set by the linker in a stand-alone binary.
var stamp string

// Version names this build and its system.
func Version() string {
	version := stamp
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		for _, dependency := range info.Deps {
			if dependency.Path == module { // another magefile imports us
				version = dependency.Version
			}
		}
	}
	if version == "" || version == "(devel)" {
		version = "from a checkout"
	}
	return "quorumgate " + version + " " + runtime.GOOS + "/" + runtime.GOARCH
}

// Command is how the user runs a target.
func Command() string {
	if stamp == "" {
		return cmp.Or(os.Getenv("QUORUMGATE_COMMAND"), "go tool mage") // ci/gate.sh sets it outside the clone
	}
	return shellescape.Quote(os.Args[0])
}
