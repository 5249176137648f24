package e2e_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// publish commits the checkout, as it is now, to a repository outside it.
func (l lab) publish() (repository string) {
	repository = l.TempDir()
	git := func(args ...string) {
		l.start("git", append([]string{"--git-dir", repository, "--work-tree", checkout, "-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...).want(0)
	}
	l.start("git", "init", "--bare", "--initial-branch=main", repository).want(0)
	git("add", "--all")
	git("commit", "--message=Test")
	return repository
}

func TestAnotherMagefileImportsTheTargets(t *testing.T) {
	t.Parallel()
	const module = "github.com/quorumgate/quorumgate"
	l := newLab(t)
	l = l.with("GOPRIVATE="+module, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+l.publish()+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	l.write("magefile.go", l.read(filepath.Join(checkout, "examples", "magefile", "magefile.go")))
	for _, command := range []string{"mod init shop", "get " + module + "/magefiles/targets@main", "get -tool github.com/magefile/mage", "tool mage -compile build"} {
		l.start("go", strings.Fields(command)...).want(0)
	}
	build := filepath.Join(l.dir, "build")
	l.start(build, "-l").want(0, "verify", "release")
	l.start(build, "version").want(0, "quorumgate v0.0.0-")
	l.start(build, "audit", example("broken.json")).want(3)
	l.with("QG_NODES=4").start(build, "release").want(2)
	if output := l.start(build, "release").whileBooting().signal(syscall.SIGINT).want(1, "interrupted"); strings.Contains(output, "released") {
		t.Errorf("it released all the same:\n%s", output)
	}
	l.wantNothingLeft()
	l.start(build, "release").want(0, "PASS", "released")
	l.wantNothingLeft()
}
