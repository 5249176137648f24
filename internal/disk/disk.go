// Package disk gives a node a filesystem of its own, whose power can be cut.
//
// Nothing has to clean one up. Its backing file has no name, its loop device detaches itself
// once nobody has it open or mounted, and the engine mounts it only while the node runs.
package disk

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
)

const (
	// size takes no room until it is written.
	size = 8 << 30
	// roomLeft is below any disk_free_limit, whose default is 50 MB.
	roomLeft    = 16 << 20
	loopControl = "/dev/loop-control"
	canaryFile  = "quorumgate-canary-"
	fillerFile  = "quorumgate-filler"
)

// Disk is an ext4 filesystem on a loop device. Each act on it takes a mount, and refuses one of any other device.
type Disk struct {
	loop   *os.File
	canary string
	full   bool
}

// Available says why this machine can make no disk, if it cannot.
func Available() error {
	if os.Geteuid() != 0 {
		return errors.New("it needs root")
	}
	control, err := os.OpenFile(loopControl, os.O_RDWR, 0)
	if err != nil {
		return fmt.Errorf("it needs Linux's loop devices: %w", err)
	}
	for _, tool := range []string{"mkfs.ext4", "debugfs"} {
		if _, missing := exec.LookPath(tool); missing != nil {
			err = fmt.Errorf("it needs e2fsprogs: %w", missing)
		}
	}
	return errors.Join(err, control.Close())
}

// New makes a disk that any user can write to. The caller must Release it.
func New(ctx context.Context) (*Disk, error) {
	backing, err := nameless()
	if err != nil {
		return nil, err
	}
	defer backing.Close()
	if err := backing.Truncate(size); err != nil {
		return nil, err
	}
	const inherited = "/proc/self/fd/3"
	for _, words := range [][]string{
		{"mkfs.ext4", "-qF", "-m0", "-N65536", "-Elazy_itable_init=1,lazy_journal_init=1,nodiscard", inherited},
		{"debugfs", "-wR", "set_inode_field / mode 041777", inherited},
	} {
		tool := exec.CommandContext(ctx, words[0], words[1:]...)
		tool.ExtraFiles = []*os.File{backing}
		if output, err := tool.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w: %s", words[0], err, output)
		}
	}
	loop, err := attach(backing)
	if err != nil {
		return nil, fmt.Errorf("attaching a loop device, which needs Linux 5.8: %w", err)
	}
	return &Disk{loop: loop}, nil
}

// Device is its path for as long as it is not released. /dev/loopN could by then be someone else's.
func (d *Disk) Device() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), d.loop.Fd()) }

// Release lets the disk go as soon as it is not mounted.
func (d *Disk) Release() { _ = d.loop.Close() } // nothing was written through it

// CheckUnmounted is an error while anyone has it mounted.
func (d *Disk) CheckUnmounted() error {
	alone, err := os.OpenFile(d.Device(), os.O_RDONLY|os.O_EXCL, 0)
	if err != nil {
		return err
	}
	return alone.Close()
}

// at acts within a mount, once that is seen to be of this very device.
func (d *Disk) at(mount string, act func(root *os.Root, top *os.File) error) error {
	root, err := os.OpenRoot(mount)
	if err != nil {
		return err
	}
	defer root.Close()
	top, err := root.Open(".")
	if err != nil {
		return err
	}
	defer top.Close()
	if ours, err := isOn(top, d.loop); err != nil || !ours {
		return errors.Join(fmt.Errorf("%s is not on the loop device that this run made, so it was left alone", mount), err)
	}
	return act(root, top)
}

// Sync writes out all that there is so far.
func (d *Disk) Sync(mount string) error {
	return d.at(mount, func(_ *os.Root, top *os.File) error { return syncAll(top) })
}

// Cut writes a canary that it does not sync, and then drops all that is not synced.
func (d *Disk) Cut(mount string) error {
	return d.at(mount, func(root *os.Root, top *os.File) error {
		d.canary = rand.Text()
		// Under a new name, since ext4 syncs a file that is overwritten.
		if err := root.WriteFile(canaryFile+d.canary, []byte(d.canary), 0o600); err != nil {
			return err
		}
		return shutDown(top)
	})
}

// CanaryLives is true if the last cut left the canary whole, and so threw nothing away.
func (d *Disk) CanaryLives(mount string) (lives bool, _ error) {
	err := d.at(mount, func(root *os.Root, _ *os.File) error {
		text, err := root.ReadFile(canaryFile + d.canary)
		if lives = d.canary == "" || string(text) == d.canary; errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return lives, err
}

// Fill takes nearly all the room that is left.
func (d *Disk) Fill(mount string) error {
	return d.at(mount, func(root *os.Root, _ *os.File) error {
		filler, err := root.Create(fillerFile)
		if err != nil {
			return err
		}
		d.full = true
		return errors.Join(allocate(filler, roomLeft), filler.Close())
	})
}

// IsFull is true between Fill and Empty.
func (d *Disk) IsFull() bool { return d.full }

// Empty undoes Fill.
func (d *Disk) Empty(mount string) error {
	return d.at(mount, func(root *os.Root, _ *os.File) error {
		d.full = false
		return root.Remove(fillerFile)
	})
}
