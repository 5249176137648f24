package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/tap"
)

const (
	restartPause = 500 * time.Millisecond
	stopPatience = 10 * time.Second
	// strayPatience is for a process that has left the group, and keeps a command's output open.
	strayPatience = time.Second
)

// command is one of the application's, with all that it needs.
type command struct {
	number history.Command
	line   string
	env    []string
	output *output
}

// supervisor runs commands in one process group, and records their exits.
type supervisor struct {
	group   *group
	restart config.Restart
	history tap.Recorder
	task    *await.Task
	// ended is closed once no command is running, or will be again.
	ended   chan struct{}
	copiers sync.WaitGroup

	// mu keeps a restart from coming between the decision to stop and its signal.
	mu       sync.Mutex
	stopping bool
}

func supervise(ctx context.Context, commands []command, restart config.Restart, to tap.Recorder) (*supervisor, error) {
	group, err := newGroup()
	if err != nil {
		return nil, err
	}
	s := &supervisor{group: group, restart: restart, history: to, ended: make(chan struct{})}
	s.task = await.Go(context.WithoutCancel(ctx), func(ctx context.Context) error {
		defer close(s.ended)
		defer s.copiers.Wait()
		return await.Each(ctx, commands, func(_ context.Context, c command) error { return s.keepRunning(ctx, c) }) // their output outlasts them
	})
	return s, nil
}

func (s *supervisor) keepRunning(ctx context.Context, c command) error {
	for {
		status, started, err := s.runOnce(ctx, c)
		if err != nil || !started {
			return err
		}
		again := s.restart == config.Always || s.restart == config.OnFailure && status != 0
		err = s.history.Record(history.Event{Kind: history.Exit, Wire: &history.Wire{Command: c.number, Status: status, Restarts: again}})
		if err != nil || !again {
			return err
		}
		time.Sleep(restartPause)
	}
}

// runOnce returns when the shell fails, or else when all that it left in the background has ended too.
func (s *supervisor) runOnce(ctx context.Context, c command) (status int, started bool, _ error) {
	from, to, err := os.Pipe()
	if err != nil {
		return 0, false, err
	}
	copied := make(chan error, 1)
	s.copiers.Go(func() {
		defer from.Close()
		defer context.AfterFunc(ctx, func() { _ = from.SetReadDeadline(time.Now().Add(strayPatience)) })() // or it is closed
		copied <- await.Safely(func() error { return c.output.copy(from) })
	})
	shell := s.group.command(c.line, c.env)
	shell.Stdout, shell.Stderr = to, to
	s.mu.Lock()
	if !s.stopping {
		err = shell.Start()
	}
	s.mu.Unlock()
	if err := errors.Join(err, to.Close()); err != nil {
		return 0, false, fmt.Errorf("starting %q: %w", c.line, err)
	}
	if shell.Process == nil {
		return 0, false, nil
	}
	if shell.Wait() == nil {
		err = <-copied
	}
	return statusOf(shell.ProcessState), true, err
}

// stop asks the commands to end, and kills what has not after a while, or when ctx ends.
func (s *supervisor) stop(ctx context.Context) error {
	s.mu.Lock()
	s.stopping = true
	s.group.signal(syscall.SIGTERM)
	s.mu.Unlock()
	_ = await.Until(ctx, "the application to end", stopPatience, func(context.Context) error { // what has not is killed
		select {
		case <-s.ended:
			if len(s.group.members()) == 0 {
				return nil
			}
		default:
		}
		return errors.New("it has not")
	})
	s.group.close()
	return s.task.Stop()
}
