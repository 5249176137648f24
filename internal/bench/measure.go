package bench

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// cost is what one process took.
type cost struct {
	wall      time.Duration
	peakBytes int64
}

func (c cost) String() string { return fmt.Sprintf("%.1f s", c.wall.Seconds()) }

func (c cost) memory() string { return fmt.Sprintf("%d MB", c.peakBytes/1e6) }

func (c cost) times(other cost) string {
	return fmt.Sprintf("%.2f", c.wall.Seconds()/other.wall.Seconds())
}

// measure runs a command to its end.
func measure(ctx context.Context, env []string, command ...string) (cost, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it cleans up
	began := time.Now()
	output, err := cmd.CombinedOutput()
	c := cost{wall: time.Since(began)}
	if err != nil {
		return c, fmt.Errorf("%q: %w\n%s", command, err, output)
	}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		c.peakBytes = usage.Maxrss
		if runtime.GOOS != "darwin" { // the others count in KiB
			c.peakBytes <<= 10
		}
	}
	return c, nil
}

func timed(work func() error) (cost, error) {
	began := time.Now()
	err := work()
	return cost{wall: time.Since(began)}, err
}

func median(costs []cost) cost {
	return slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })[len(costs)/2]
}
