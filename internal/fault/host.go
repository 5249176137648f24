package fault

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const (
	hostVariable    = "QUORUMGATE_HOST"
	commandPatience = 5 * time.Minute
)

// HostLoss has the user's command cut off the cluster's last host. Only RestoreHost undoes it.
func HostLoss(command string) Fault {
	return Fault{
		kind: history.HostLoss,
		target: func(s Scene, leader quorum.Node) []quorum.Node {
			_, nodes := s.Queue.LastHost()
			return leaderFirst(nodes, leader)
		},
		strikeAll: func(ctx context.Context, c *cluster.Cluster) error {
			host, _ := c.LastHost()
			host.SetAway(true)
			return runFor(ctx, host.Host, "QG_HOST_CUT", command)
		},
		finish: func(ctx context.Context, s Scene, victims []quorum.Node) error { return s.Queue.AwaitCut(ctx, victims) },
	}
}

// RestoreHost runs the user's command, and returns once the host answers.
func RestoreHost(ctx context.Context, c *cluster.Cluster, command string) error {
	host, _ := c.LastHost()
	if err := runFor(ctx, host.Host, "QG_HOST_RESTORE", command); err != nil {
		return err
	}
	return c.AwaitHost(ctx, host)
}

// runFor lets no interruption cut a command short, which would leave the host in a state that nobody knows.
func runFor(ctx context.Context, host, setting, command string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandPatience)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", command)
	shell.Env, shell.WaitDelay = append(os.Environ(), hostVariable+"="+host), time.Second
	if output, err := shell.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s failed for %s (%w): %.1000s", setting, host, err, output)
	}
	return nil
}
