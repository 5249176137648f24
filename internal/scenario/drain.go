package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// consumerPatience covers stock timing, under which a dead letter can wait for two turns of a three-minute timer.
const consumerPatience = 7 * time.Minute

// Drain reads the queue to its end on a new connection, and records the proof:
// a marker sent last has arrived, no consumer is left, and a leader whom a
// majority follows holds nothing. It records instead that the queue is gone, if so.
// It returns the event that it recorded.
func (s Stage) Drain(ctx context.Context, marker history.MessageID) (history.Event, error) {
	event, err := s.drain(ctx, marker)
	if errors.Is(err, cluster.ErrNoQueue) {
		event, err = history.Event{Kind: history.Gone, Queue: s.Queue.Name, Reason: "the queue was deleted"}, nil
	}
	if err != nil {
		return event, err
	}
	return event, s.History.Record(event)
}

func (s Stage) drain(ctx context.Context, marker history.MessageID) (history.Event, error) {
	if _, err := s.Queue.AwaitLeader(ctx); err != nil {
		return history.Event{}, err
	}
	// Another consumer would take messages that we would then miss.
	if _, err := s.Queue.Await(ctx, "other consumers to leave "+s.Queue.Name, noConsumer); err != nil {
		return history.Event{}, err
	}
	node, err := s.readThrough(ctx, marker)
	if err != nil {
		return history.Event{}, err
	}
	now, err := s.Queue.Await(ctx, s.Queue.Name+" to be empty, with no consumer", func(now cluster.Consensus) error {
		return errors.Join(noConsumer(now), holdsAtMost(0, now))
	})
	return history.Event{
		Kind: history.Drained, Queue: s.Queue.Name, Node: node, Raft: now.Raft(),
		Drain: &history.Drain{Marker: marker, Up: now.Up, Held: now.Held, Consumers: now.Consumers},
	}, err
}

// readThrough consumes all that the queue holds, and then the marker. It returns the node that delivered that.
func (s Stage) readThrough(ctx context.Context, marker history.MessageID) (_ quorum.Node, err error) {
	client, err := s.Client(ctx, "reader")
	if err != nil {
		return "", err
	}
	consumer := &traffic.Consumer{Client: client, Reading: s.Reading, Marker: marker}
	if s.Queue.Shape.Type == cluster.Stream && consumer.From == nil {
		consumer.From = new(int64)
	}
	reading := await.Go(ctx, consumer.Run)
	defer func() {
		if stopped := reading.Stop(); err == nil {
			err = stopped
		}
	}()
	// A marker that nobody waits for could expire, or be passed over.
	if err := awaitProgress(ctx, "the reader to subscribe", reading, consumer, func(p traffic.Progress) bool { return p.Subscribed }); err != nil {
		return "", err
	}
	if err := s.awaitEmpty(ctx, reading); err != nil {
		return "", err
	}
	client.Name = "marker"
	publisher := traffic.Publisher{Client: client}
	if err := publisher.PublishAll(ctx, 1, func(int) history.MessageID { return marker }); err != nil {
		return "", err
	}
	_, err = s.Queue.Await(ctx, "the marker to arrive", func(now cluster.Consensus) error {
		if consumer.Progress().MarkerFrom == "" {
			return fmt.Errorf("it has not, and %s holds %d messages", now.Leader, now.Held)
		}
		return holdsAtMost(0, now)
	})
	return consumer.Progress().MarkerFrom, err
}

// awaitEmpty is as patient as the queue is long: its deadline is for progress.
func (s Stage) awaitEmpty(ctx context.Context, reading *await.Task) error {
	now, err := s.Queue.AwaitLeader(ctx)
	for err == nil && now.Held > 0 {
		goal := max(0, now.Held-10_000)
		now, err = s.Queue.Await(ctx, s.Queue.Name+" to be read", func(now cluster.Consensus) error {
			if err := reading.Err(); err != nil {
				return await.Hopeless(err)
			}
			return holdsAtMost(goal, now)
		})
	}
	return err
}

func awaitProgress(ctx context.Context, what string, task *await.Task, c *traffic.Consumer, enough func(traffic.Progress) bool) error {
	return await.Until(ctx, what, consumerPatience, func(context.Context) error {
		if err := task.Err(); err != nil {
			return await.Hopeless(err)
		}
		if p := c.Progress(); !enough(p) {
			return fmt.Errorf("%s has received %d messages, and holds %d", c.Name, p.Received, p.Held)
		}
		return nil
	})
}

func noConsumer(now cluster.Consensus) error {
	if now.Consumers > 0 {
		return fmt.Errorf("consumers still attached: %d", now.Consumers)
	}
	return nil
}

func holdsAtMost(most int, now cluster.Consensus) error {
	if now.Held > most {
		return fmt.Errorf("%s holds %d messages", now.Leader, now.Held)
	}
	return nil
}
