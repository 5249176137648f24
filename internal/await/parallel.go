package await

import (
	"context"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Safely turns a panic into an error. Every goroutine of ours runs under it,
// because an uncaught panic ends the process with no clean-up.
func Safely(work func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case interface {
			error
			ExitStatus() int
		}: // how Mage reports a failed dependency
			err = value
		default:
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return work()
}

// Each works on all items at once. The first error cancels the others, and is
// returned once they have all ended.
func Each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error {
			return Safely(func() error { return work(ctx, item) })
		})
	}
	return group.Wait()
}

// Both runs two jobs as Each does.
func Both(ctx context.Context, first, second func(context.Context) error) error {
	type job = func(context.Context) error
	return Each(ctx, []job{first, second}, func(ctx context.Context, run job) error { return run(ctx) })
}

// Task is work that goes on in the background.
type Task struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// Go starts work. The caller must Stop it.
func Go(ctx context.Context, work func(context.Context) error) *Task {
	ctx, cancel := context.WithCancel(ctx)
	task := &Task{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(task.done)
		task.err = Safely(func() error { return work(ctx) })
	}()
	return task
}

// Err is the work's error if it has ended, and nil while it goes on.
func (t *Task) Err() error {
	select {
	case <-t.done:
		return t.err
	default:
		return nil
	}
}

// Stop cancels the work, and returns its error once it has ended.
func (t *Task) Stop() error {
	t.cancel()
	<-t.done
	return t.err
}
