package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const (
	exitPatience = time.Minute
	// cutPatience covers the stock net_ticktime of a minute, and a user's of two.
	cutPatience = 3 * time.Minute
)

// Stop shuts the broker down in good order, and returns once its process is gone.
func (n *Node) Stop(ctx context.Context) error { return n.end(ctx, engine.Terminate) }

// Kill gives the broker no chance to do anything, and returns once its process is gone.
func (n *Node) Kill(ctx context.Context) error { return n.end(ctx, engine.Kill) }

func (n *Node) end(ctx context.Context, signal engine.Signal) error {
	n.console.close()
	if err := n.docker.Signal(ctx, n.id, signal); err != nil {
		return fmt.Errorf("sending %s to %s: %w", signal, n.Name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, exitPatience)
	defer cancel()
	if _, err := n.docker.AwaitExit(ctx, n.id); err != nil {
		return fmt.Errorf("waiting up to %s for %s to exit after %s: %w", exitPatience, n.Name, signal, err)
	}
	return nil
}

// Pause returns once the broker is frozen. Its connections stay open.
func (n *Node) Pause(ctx context.Context) error {
	if err := n.docker.Pause(ctx, n.id); err != nil {
		return fmt.Errorf("pausing %s: %w", n.Name, err)
	}
	return nil
}

// Squeeze leaves the node no memory to spare, and returns once it has raised its alarm.
func (n *Node) Squeeze(ctx context.Context) (err error) {
	if n.watermark, err = n.setWatermark(ctx, "{absolute, 1}"); err != nil {
		return err
	}
	return n.awaitAlarm(ctx, true)
}

func (n *Node) relieve(ctx context.Context) error {
	if n.watermark == "" {
		return n.makeRoom(ctx)
	}
	if _, err := n.setWatermark(ctx, n.watermark); err != nil {
		return err
	}
	n.watermark = ""
	return n.awaitAlarm(ctx, false)
}

func (n *Node) awaitAlarm(ctx context.Context, raised bool) error {
	return await.Until(ctx, string(n.Name)+" to raise or clear its alarm", exitPatience, func(ctx context.Context) error {
		seen, err := n.standing(ctx)
		if err == nil && raised != (seen.Alarms > 0) {
			return fmt.Errorf("it has %d alarms", seen.Alarms)
		}
		return err
	})
}

// Destroy removes a node and its storage for good, having saved its log into logDir.
func (n *Node) Destroy(ctx context.Context, logDir string) error {
	if err := saveLog(ctx, n.docker, n.id, logDir, n.Name); err != nil {
		return fmt.Errorf("saving the log of %s: %w", n.Name, err)
	}
	if err := n.docker.Destroy(ctx, n.id, n.volume); err != nil {
		return fmt.Errorf("destroying %s: %w", n.Name, err)
	}
	return nil
}

// CutOff parts the node from all others but those of the cluster's Side. Its clients still reach it.
func (n *Node) CutOff(ctx context.Context) error {
	if err := n.docker.Detach(ctx, n.id, n.links[0].network); err != nil {
		return fmt.Errorf("cutting off %s: %w", n.Name, err)
	}
	return nil
}

// AwaitCut returns once each side of a cut has given up on the other, and cannot
// reach it by any other route. Until then, a heal would be a mere delay to them.
func (c *Cluster) AwaitCut(ctx context.Context, minority []quorum.Node) error {
	majority := slices.DeleteFunc(Names(c.Nodes), func(n quorum.Node) bool { return slices.Contains(minority, n) })
	askable, err := c.Running(ctx) // those of a host that is cut off are not
	if err != nil {
		return err
	}
	return await.Each(ctx, askable, func(ctx context.Context, node *Node) error {
		others := minority
		if slices.Contains(minority, node.Name) {
			others = majority
		}
		return await.Until(ctx, string(node.Name)+" to notice the cut", cutPatience, func(ctx context.Context) error {
			reaches, err := node.reaches(ctx, others)
			if err == nil && reaches {
				return fmt.Errorf("it still reaches one of %s", quorum.Join(others))
			}
			return err
		})
	})
}
