package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const (
	// standingBacklog is more than the consumers of seven nodes can prefetch, so the brokers alone hold the rest.
	standingBacklog = 500
	// A client that cannot connect at home goes on to the next node, and so may need telling again.
	recallEvery = 3 * time.Second
	// trafficPatience covers a connection that hangs until stock timing notices a fault.
	trafficPatience = 3 * time.Minute
	// stallAfter leaves a quorum queue's channel the time to resend by itself, which can take 10 s.
	stallAfter = 15 * time.Second
)

// until asks the condition under the lock, and gives up if a client has failed.
func (l *Load) until(ctx context.Context, what string, condition func() error) error {
	return await.Until(ctx, what, trafficPatience, func(context.Context) error {
		if err := l.task.Err(); err != nil {
			return await.Hopeless(err)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		return condition()
	})
}

func (l *Load) setPace(p pace) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pace = p; p == surging {
		for _, s := range l.sources {
			s.issue(loadWindow, loadWindow)
		}
	}
}

// Begin returns once traffic flows on every node over a backlog, and records that it is on.
func (l *Load) Begin(ctx context.Context) error {
	if err := l.Backlog(ctx, standingBacklog); err != nil {
		return err
	}
	if err := l.Spread(ctx); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.on = true
	return l.record(history.Event{Kind: history.TrafficOn, Queue: l.queue})
}

// Backlog returns once the consumers are count more messages behind.
func (l *Load) Backlog(ctx context.Context, count int) error {
	l.mu.Lock()
	l.withheld += count
	l.mu.Unlock()
	l.setPace(surging)
	defer l.setPace(steady)
	return l.until(ctx, "a backlog", func() error {
		if l.withheld > 0 {
			return fmt.Errorf("%d more confirms are needed", l.withheld)
		}
		return nil
	})
}

// RecordMidFlight fills every window, and records the event while each publisher
// has at least half of it unanswered. The windows stay full until Probe.
func (l *Load) RecordMidFlight(ctx context.Context, event history.Event) error {
	l.setPace(surging)
	return l.until(ctx, "messages in flight", func() error {
		if i := slices.IndexFunc(l.sources, func(s *source) bool { return s.inFlight < loadWindow/2 }); i >= 0 {
			return fmt.Errorf("%s has only %d", l.sources[i].Name, l.sources[i].inFlight)
		}
		if err := l.record(event); err != nil {
			return await.Hopeless(err)
		}
		return nil
	})
}

// Probe ends a surge, and sends new messages even where the window is full. So a
// node that has stopped answering is still given something to confirm wrongly.
func (l *Load) Probe() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pace = steady
	for _, s := range l.sources {
		s.issue(probes, Window)
	}
}

// AwaitWrites returns once each publisher has had a new message confirmed, except
// those that are connected to a silent node. The queue must be known to have a majority.
func (l *Load) AwaitWrites(ctx context.Context, silent []quorum.Node) error {
	issued := map[*source]int{}
	l.mu.Lock()
	for _, s := range l.sources {
		issued[s] = s.issued
	}
	l.mu.Unlock()
	return l.awaitSources(ctx, "every publisher to write", func(s *source) bool {
		return s.lastConfirmed > issued[s] || slices.Contains(silent, s.node)
	})
}

// Spread returns once every client is at work on its home node, so that the next fault's victim has some.
func (l *Load) Spread(ctx context.Context) error {
	told := map[*Client]time.Time{}
	away := func(c *Client, node quorum.Node, send func()) error {
		if node == c.home() {
			return nil
		}
		if node != "" && time.Since(told[c]) > recallEvery {
			send()
			told[c] = time.Now()
		}
		return fmt.Errorf("%s is not on %s", c.Name, c.home())
	}
	return l.until(ctx, "clients on every node", func() (err error) {
		for i, s := range l.sources {
			k := l.sinks[i]
			err = errors.Join(err, away(&s.Client, s.node, func() { s.homing = true }), away(&k.Client, k.node, k.sendHome))
		}
		return err
	})
}

// Finish publishes no more, and returns once every publish is answered.
func (l *Load) Finish(ctx context.Context) error {
	if err := l.turnOff(); err != nil {
		return err
	}
	return l.awaitSources(ctx, "the last confirms", func(s *source) bool { return s.answered == s.issued })
}

// awaitSources waits on a queue that has a majority. A publisher that gets no
// confirms even so has met a defect, which is recorded before it is worked around.
func (l *Load) awaitSources(ctx context.Context, what string, done func(*source) bool) error {
	began := time.Now()
	return l.until(ctx, what, func() (waiting error) {
		for _, s := range l.sources {
			if done(s) {
				continue
			}
			waiting = errors.Join(waiting, fmt.Errorf("%s has %d publishes unanswered on %s", s.Name, s.issued-s.answered, s.node))
			if s.inFlight == 0 && !s.nacked || min(time.Since(began), time.Since(s.heard)) < stallAfter {
				continue
			}
			reason := fmt.Sprintf("%d publishes had no answer for %s, after the queue was seen with a leader and a majority", s.inFlight, stallAfter)
			if s.nacked {
				reason = fmt.Sprintf("it nacked every publish for %s, after the queue was seen with a leader and a majority", stallAfter)
			}
			if err := l.record(history.Event{Kind: history.Stall, Queue: l.queue, Node: s.node, Client: s.Name, Reason: reason}); err != nil {
				return await.Hopeless(err)
			}
			s.heard = time.Now()
			s.sendHome()
		}
		return waiting
	})
}
