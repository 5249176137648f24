package bench

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// timedVerifies prints the nanoseconds that each takes, after one that copies the image.
const timedVerifies = `"$0" verify >&2 && for _ in $(seq "$1"); do
	began=$(date +%s%N) && "$0" verify >&2 && echo $(($(date +%s%N) - began)) || exit
done`

// spreading times verify on three engines of this machine.
func (b *bench) spreading(ctx context.Context) error {
	if !b.Settings.Privileged {
		return nil
	}
	return b.Terminal.Step("verify on three engines", func() (string, error) {
		var log strings.Builder
		swarm := exec.CommandContext(ctx, "ci/swarm.sh", "sh", "-c", timedVerifies, b.binary, fmt.Sprint(rounds))
		swarm.Env, swarm.Stderr = append(swarm.Environ(), b.env...), &log
		swarm.Cancel = func() error { return swarm.Process.Signal(syscall.SIGTERM) } // so that it cleans up
		output, err := swarm.Output()
		var costs []cost
		for word := range strings.FieldsSeq(string(output)) {
			if wall, unreadable := time.ParseDuration(word + "ns"); unreadable == nil {
				costs = append(costs, cost{wall: wall})
			}
		}
		if len(costs) != rounds {
			return "", fmt.Errorf("%d of %d runs passed (%w):\n%s", len(costs), rounds, err, &log)
		}
		b.row("verify on three engines", median(costs).String(), "")
		b.row("three engines / one", median(costs).times(b.verified), "at most 2")
		return "", err
	})
}
