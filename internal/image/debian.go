package image

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/lock"
)

// suites says which Debian release packages a series. forky is still moving,
// which is one reason why the brokers are asked for their version.
var suites = map[config.Version]string{"3.10": "bookworm", "4.0": "trixie", "4.3": "forky"}

//go:embed rootfs.sh
var rootfsScript string

func builtName(version config.Version) string { return "quorumgate-rabbitmq:" + string(version) }

// build makes an image from Debian's package, unless the engine has it already.
func build(ctx context.Context, docker *engine.Engine, series config.Version, progress func(string)) (string, error) {
	suite, packaged := suites[series]
	if !packaged {
		return "", errors.New("only 3.10, 4.0 and 4.3 are packaged by Debian")
	}
	name := builtName(series)
	building, err := lock.Wait(ctx, docker.ID+" image "+name)
	if err != nil {
		return "", err
	}
	defer building.Close()
	if id, err := docker.ImageID(ctx, name); id != "" || err != nil {
		return name, err
	}

	progress(fmt.Sprintf("building %s from the package in Debian %s; this happens once, and takes about a minute", name, suite))
	scratch, err := os.MkdirTemp("", "quorumgate-image-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := makeRootfs(ctx, scratch, suite, progress); err != nil {
		return "", err
	}
	tar, err := os.Open(filepath.Join(scratch, "rootfs.tar"))
	if err != nil {
		return "", err
	}
	defer tar.Close()
	progress("importing it into Docker")
	return name, docker.Import(ctx, name, tar,
		"ENV PATH=/opt/rabbitmq/sbin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/var/lib/rabbitmq LANG=C.UTF-8",
		"VOLUME /var/lib/rabbitmq", "USER rabbitmq", `CMD ["rabbitmq-server"]`)
}

func makeRootfs(ctx context.Context, scratch, suite string, progress func(string)) error {
	script := exec.CommandContext(ctx, "sh", "-c", rootfsScript, "rootfs.sh", suite)
	script.Dir = scratch
	// An interruption must reach apt and dpkg too, so they get a group of their own.
	script.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	script.Cancel = func() error { return syscall.Kill(-script.Process.Pid, syscall.SIGTERM) }
	script.WaitDelay = 30 * time.Second
	output, err := script.StdoutPipe()
	if err != nil {
		return err
	}
	script.Stderr = script.Stdout
	if err := script.Start(); err != nil {
		return err
	}
	var last []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if step, ok := strings.CutPrefix(lines.Text(), "I: "); ok {
			if strings.HasSuffix(step, "...") && !strings.Contains(step, scratch) { // the rest is housekeeping
				progress(step)
			}
		} else {
			last = append(last[max(0, len(last)-5):], lines.Text())
		}
	}
	if err := script.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.Join(last, "\n"))
	}
	return nil
}
