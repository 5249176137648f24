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

// catchSignals turns the signals that would end the process into the end of a context.
//
// Mage's own handler allows 5 s, too few to save logs and clean up, so it is
// replaced. Mage installs it just after it starts a target: call this only
// after the target has waited for something, such as Docker's first answer.
func catchSignals(ctx context.Context) (_ context.Context, release func()) {
	ctx, interrupt := context.WithCancelCause(ctx)
	if interruption != nil {
		interrupt(interruption)
	}
	signals, brokenPipes := make(chan os.Signal, 1), make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Notify(signals, syscall.SIGTERM)
	signal.Notify(brokenPipes, syscall.SIGPIPE) // or `mage verify | head` would end us on the spot
	signal.Reset(syscall.SIGINT)
	signal.Notify(signals, syscall.SIGINT)

	watch := await.Go(ctx, func(ctx context.Context) error {
		cause := awaitInterruption(ctx, signals)
		if cause != nil {
			interrupt(cause)
		}
		return cause
	})
	return ctx, func() {
		if cause := watch.Stop(); cause != nil {
			interruption = cause
		}
		signal.Stop(signals)
		signal.Stop(brokenPipes)
		interrupt(nil)
	}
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
