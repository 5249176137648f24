// Package lock keeps one user's processes on this machine out of each other's way.
package lock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("the lock is held")

// Try takes the lock named key, or returns ErrHeld. The system frees it when the process dies.
func Try(key string) (io.Closer, error) {
	return take(key, (*flock.Flock).TryLock)
}

// Wait takes the lock named key once it is free.
func Wait(ctx context.Context, key string) (io.Closer, error) {
	return take(key, func(file *flock.Flock) (bool, error) { return file.TryLockContext(ctx, 200*time.Millisecond) })
}

// Share takes the lock named key together with others who share it, once nobody has it alone.
func Share(ctx context.Context, key string) (io.Closer, error) {
	return take(key, func(file *flock.Flock) (bool, error) { return file.TryRLockContext(ctx, 10*time.Millisecond) })
}

func take(key string, attempt func(*flock.Flock) (bool, error)) (io.Closer, error) {
	// Not under TMPDIR or HOME, which differ between the jobs of one machine.
	dir := fmt.Sprintf("/tmp/quorumgate-locks-%d", os.Getuid())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the folder for locks: %w", err)
	}
	file := flock.New(filepath.Join(dir, fmt.Sprintf("%.12x", sha256.Sum256([]byte(key)))))
	taken, err := attempt(file)
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", file.Path(), err)
	}
	if !taken {
		return nil, ErrHeld
	}
	return file, nil
}
