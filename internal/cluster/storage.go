package cluster

import (
	"context"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/disk"
)

func (n *Node) makeDisk(ctx context.Context, spec Spec) (err error) {
	if spec.OwnDisks {
		n.disk, err = disk.New(ctx)
	}
	return err
}

func (n *Node) device() string {
	if n.disk == nil {
		return ""
	}
	return n.disk.Device()
}

// onDisk acts on the node's disk, through the place where the node has it mounted.
func (n *Node) onDisk(ctx context.Context, act func(mount string) error) error {
	if n.disk == nil {
		return fmt.Errorf("%s has no disk of its own", n.Name)
	}
	root, err := n.docker.Root(ctx, n.id)
	if err == nil {
		err = act(root + home)
	}
	if err != nil {
		return fmt.Errorf("on the disk of %s: %w", n.Name, err)
	}
	return nil
}

// CutPower throws away all that a frozen node has not synced, and kills it.
func (n *Node) CutPower(ctx context.Context) error {
	if err := n.onDisk(ctx, n.disk.Cut); err != nil {
		return err
	}
	return n.Kill(ctx)
}

// CanaryLives says whether the unsynced file of the last power cut is there, once the node is back.
func (n *Node) CanaryLives(ctx context.Context) (lives bool, _ error) {
	err := n.onDisk(ctx, func(mount string) (err error) {
		lives, err = n.disk.CanaryLives(mount)
		return err
	})
	return lives, err
}

// awaitUnmounted keeps a node from starting on a filesystem that is still shut down, and has not replayed its journal.
func (n *Node) awaitUnmounted(ctx context.Context) error {
	if n.disk == nil {
		return nil
	}
	return await.Until(ctx, "the disk of "+string(n.Name)+" to be unmounted", exitPatience, func(context.Context) error { return n.disk.CheckUnmounted() })
}

// FillDisk returns once the node has raised its disk alarm.
func (n *Node) FillDisk(ctx context.Context) error {
	if err := n.onDisk(ctx, n.disk.Fill); err != nil {
		return err
	}
	return n.awaitAlarm(ctx, true)
}

func (n *Node) makeRoom(ctx context.Context) error {
	if n.disk == nil || !n.disk.IsFull() {
		return nil
	}
	if err := n.onDisk(ctx, n.disk.Empty); err != nil {
		return err
	}
	return n.awaitAlarm(ctx, false)
}
