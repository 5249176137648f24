package fault

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const (
	hostVariable    = "QUORUMGATE_HOST"
	commandPatience = 5 * time.Minute
)

// HostSwitch is the user's two commands for the cluster's last host. Only its Restore undoes its Loss.
type HostSwitch struct {
	CutCommand, RestoreCommand string
	// off is the cluster whose host may be cut off.
	off *cluster.Cluster
}

// Loss cuts the host off.
func (h *HostSwitch) Loss() Fault {
	return Fault{
		kind: history.HostLoss,
		target: func(s Scene, leader quorum.Node) []quorum.Node {
			_, nodes := s.Queue.LastHost()
			return leaderFirst(nodes, leader)
		},
		strikeAll: func(ctx context.Context, c *cluster.Cluster) error {
			host, _ := c.LastHost()
			if err := host.Leave(ctx); err != nil {
				return err
			}
			h.off = c
			return runFor(ctx, host.Host, "QG_HOST_CUT", h.CutCommand)
		},
		finish: func(ctx context.Context, s Scene, victims []quorum.Node) error {
			if err := s.Queue.AwaitCut(ctx, victims); err != nil {
				return err
			}
			return s.Queue.CheckHostLost(ctx)
		},
	}
}

// Restore returns once the host answers again. It does nothing unless that was cut off.
func (h *HostSwitch) Restore(ctx context.Context) error {
	if h.off == nil {
		return nil
	}
	host, _ := h.off.LastHost()
	if err := runFor(ctx, host.Host, "QG_HOST_RESTORE", h.RestoreCommand); err != nil {
		return fmt.Errorf("%w\nit may still be cut off: run QG_HOST_RESTORE yourself, with %s=%s", err, hostVariable, shellescape.Quote(host.Host))
	}
	c := h.off
	h.off = nil
	return c.AwaitHost(context.WithoutCancel(ctx), host) // so that the clean-up finds it
}

// runFor lets no interruption cut a command short, which would leave the host in a state that nobody knows.
func runFor(ctx context.Context, host, setting, command string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandPatience)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", command)
	shell.Env, shell.WaitDelay = append(os.Environ(), hostVariable+"="+host), time.Second
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of Ctrl-C
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	if output, err := shell.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s failed for %s (%w): %.1000s", setting, host, err, output)
	}
	return nil
}
