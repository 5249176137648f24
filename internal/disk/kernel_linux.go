package disk

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// nameless is under /var/tmp, since /tmp is often memory.
func nameless() (*os.File, error) { return os.OpenFile("/var/tmp", os.O_RDWR|unix.O_TMPFILE, 0o600) }

func attach(backing *os.File) (*os.File, error) {
	control, err := os.OpenFile(loopControl, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer control.Close()
	config := unix.LoopConfig{Fd: uint32(backing.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}}
	const rivals = 64
	for range rivals {
		number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, err
		}
		loop, err := os.OpenFile(fmt.Sprint("/dev/loop", number), os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		if err = unix.IoctlLoopConfigure(int(loop.Fd()), &config); err == nil {
			return loop, nil
		}
		// It is busy if someone else was told of the same free device, and was first.
		if closed := loop.Close(); !errors.Is(err, unix.EBUSY) {
			return nil, errors.Join(err, closed)
		}
	}
	return nil, unix.EBUSY
}

func isOn(file, device *os.File) (bool, error) {
	var ofFile, ofDevice unix.Stat_t
	err := errors.Join(unix.Fstat(int(file.Fd()), &ofFile), unix.Fstat(int(device.Fd()), &ofDevice))
	return ofFile.Dev == ofDevice.Rdev, err
}

func syncAll(top *os.File) error { return unix.Syncfs(int(top.Fd())) }

func shutDown(top *os.File) error {
	const shutdown, noLogFlush = 0x8004587D, 2 // EXT4_IOC_SHUTDOWN, EXT4_GOING_FLAGS_NOLOGFLUSH
	return unix.IoctlSetPointerInt(int(top.Fd()), shutdown, noLogFlush)
}

// allocate grows a file until its filesystem has only so much left.
func allocate(file *os.File, left int64) error {
	var room unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &room); err != nil {
		return err
	}
	return unix.Fallocate(int(file.Fd()), 0, 0, int64(room.Bavail)*room.Bsize-left)
}
