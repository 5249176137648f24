package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/quorumgate/quorumgate/internal/await"
)

// interruption outlasts its run, so that a target that was waiting for its turn does not start afresh.
var interruption error

// catcher turns the signals that would end the process into the end of a context.
type catcher struct {
	signals, brokenPipes chan os.Signal
	watch                *await.Task
	interrupt            context.CancelCauseFunc
}

func catchSignals(ctx context.Context) (context.Context, *catcher) {
	c := &catcher{signals: make(chan os.Signal, 1), brokenPipes: make(chan os.Signal, 1)}
	ctx, c.interrupt = context.WithCancelCause(ctx)
	if interruption != nil {
		c.interrupt(interruption)
	}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(c.signals, syscall.SIGHUP)
	}
	signal.Notify(c.signals, syscall.SIGINT, syscall.SIGTERM)
	signal.Notify(c.brokenPipes, syscall.SIGPIPE) // or `mage verify | head` would end us on the spot
	c.watch = await.Go(ctx, func(ctx context.Context) error {
		cause := awaitInterruption(ctx, c.signals)
		if cause != nil {
			c.interrupt(cause)
		}
		return cause
	})
	return ctx, c
}

// displaceMage removes Mage's own SIGINT handler, whose 5 s are too few to save
// logs and clean up. Mage installs it just after it starts a target, so call
// this after the target has waited for something, such as Docker's first answer.
func (c *catcher) displaceMage() {
	signal.Reset(syscall.SIGINT)
	signal.Notify(c.signals, syscall.SIGINT)
}

func (c *catcher) release() {
	if cause := c.watch.Stop(); cause != nil {
		interruption = cause
	}
	signal.Stop(c.signals)
	signal.Stop(c.brokenPipes)
	c.interrupt(nil)
}

// parent is taken early, since a process that is orphaned gets another.
var parent = os.Getppid()

func awaitInterruption(ctx context.Context, signals <-chan os.Signal) error {
	// The mage command dies of SIGTERM without passing it on. It sets this variable for its child.
	underMage := os.Getenv("MAGEFILE_GOCMD") != ""
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case received := <-signals:
			number, _ := received.(syscall.Signal)
			return fmt.Errorf("interrupted by %s", unix.SignalName(number))
		case <-tick.C:
			if underMage && os.Getppid() != parent {
				return errors.New("interrupted by the end of the mage process")
			}
		}
	}
}
