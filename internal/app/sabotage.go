package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/run"
)

// idlePatience is for the connections of commands that have ended, which the tap reads to their end.
const idlePatience = 5 * time.Second

func (t *trial) sabotage(ctx context.Context) error {
	var flowing bool
	err := t.Terminal.Step("start the application, and wait for its traffic", func() (_ string, err error) {
		if flowing, err = t.awaitTraffic(ctx); !flowing {
			return "there is none", err
		}
		return "", err
	})
	if err != nil || !flowing {
		return err
	}
	var killed []quorum.Node
	err = t.Terminal.Step("cut its connections at the worst moments, and kill its node", func() (_ string, err error) {
		killed, err = t.springTraps(ctx)
		return "", err
	})
	if err == nil {
		err = t.Terminal.Step("kill the leaders of its queues", func() (string, error) { return "", t.killLeaders(ctx, killed == nil) })
	}
	if err != nil {
		return err
	}
	return t.Terminal.Step("let it send again what failed", func() (string, error) {
		d := t.director
		return "", t.watch(ctx, func() bool {
			return len(d.owed.open) == 0 || t.allGone() || time.Since(d.calmSince) > d.recover
		})
	})
}

// watch returns once done is true, which may read the director. Each such condition has a time limit of its own.
func (t *trial) watch(ctx context.Context, done func() bool) error {
	return await.Until(ctx, "the application", run.LongTimeout, func(context.Context) error {
		var isDone bool
		if err := cmp.Or(t.tap.Err(), t.supervisor.task.Err(), t.feeds.task.Err(), t.director.look(func() { isDone = done() })); err != nil {
			return await.Hopeless(err)
		}
		if !isDone {
			return errors.New("it was running")
		}
		return nil
	})
}

// awaitTraffic is false if the application ends, or its time to start does, before a fault can touch it.
func (t *trial) awaitTraffic(ctx context.Context) (flowing bool, _ error) {
	d := t.director
	err := t.watch(ctx, func() bool {
		ended := t.allGone() && t.tap.Idle()
		if flowing = len(d.traps.sprung) > 0 || d.traps.flowing() && !ended; flowing {
			return true
		}
		return ended || t.startIsOver()
	})
	return flowing, err
}

func (t *trial) startIsOver() bool { return time.Since(t.director.began) > 2*t.app.Recover }

// springTraps returns once no trap is left that the application's traffic will reach.
func (t *trial) springTraps(ctx context.Context) (killed []quorum.Node, _ error) {
	d := t.director
	for {
		var held heldKill
		err := t.watch(ctx, func() bool {
			select {
			case held = <-d.kills:
				return true
			default:
			}
			if d.blow == nil && t.nothingMoreToSpring() {
				d.closed = true
				return true
			}
			return false
		})
		if err != nil || held.release == nil {
			t.tap.EndSilence()
			return killed, err
		}
		killed = append(killed, held.Nodes[0])
		if err := t.kill(ctx, held); err != nil {
			return killed, err
		}
	}
}

func (t *trial) nothingMoreToSpring() bool {
	d := t.director
	starting := t.awaitsAny(func(c history.Command) bool { return !d.connected[c] }) && !t.startIsOver()
	ahead := t.awaitsAny(func(c history.Command) bool { return !d.traps.exhausted(c) })
	return !starting && (!ahead || time.Since(d.calmSince) > d.recover)
}

// awaitsAny is true if a command that is not gone is one that is waited for.
func (t *trial) awaitsAny(waitedFor func(history.Command) bool) bool {
	return slices.ContainsFunc(t.commands, func(c command) bool { return !t.director.gone[c.number] && waitedFor(c.number) })
}

func (t *trial) allGone() bool { return !t.awaitsAny(func(history.Command) bool { return true }) }

func (t *trial) awaitIdle(ctx context.Context) error {
	t.tap.EndSilence()
	_ = await.Until(ctx, "the connections to end", idlePatience, func(context.Context) error { // closing the tap ends the rest
		if !t.tap.Idle() {
			return errors.New("they have not")
		}
		return nil
	})
	return context.Cause(ctx)
}
