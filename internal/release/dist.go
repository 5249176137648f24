package release

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/magefile/mage/sh"
)

// System is what a binary runs on, in Go's words.
type System struct{ OS, Arch string }

// Systems are those that are released.
var Systems = []System{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}}

// Build compiles static binaries of the checkout's targets into dir, and writes their checksums there.
func Build(checkout, dir string, systems ...System) error {
	version, err := sh.Output("git", "-C", checkout, "describe", "--tags", "--always", "--dirty")
	if err != nil {
		return fmt.Errorf("a binary gets its version from git: %w", err)
	}
	if dir, err = filepath.Abs(dir); err != nil { // or Mage would take it to be beside the magefile
		return err
	}
	var sums []byte
	for _, system := range systems {
		name := fmt.Sprintf("quorumgate-%s-%s", system.OS, system.Arch)
		err := sh.RunWithV(map[string]string{"CGO_ENABLED": "0"}, "go", "-C", checkout, "tool", "mage", "-d", "magefiles/standalone",
			"-goos", system.OS, "-goarch", system.Arch, "-ldflags", "-s -w -X "+module+"/internal/release.stamp="+version, "-compile", filepath.Join(dir, name))
		if err != nil {
			return err
		}
		binary, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(binary), name)
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}
