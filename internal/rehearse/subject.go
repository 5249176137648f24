package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/scenario"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

const (
	// queuePatience is for each step of one queue. It covers an election under stock timing.
	queuePatience = 2 * time.Minute
	// watchTime is how long a queue with too few members is given to confirm all the same.
	watchTime = 2500 * time.Millisecond
	// takePatience is for a message that was there a moment ago, and may have expired since.
	takePatience = 10 * time.Second
)

// subject is one of the user's queues in a rehearsal.
type subject struct {
	scenario.Stage
	model   *topology.Queue
	nextID  func() history.MessageID
	members []quorum.Node
	// surprise says how the broker differs from the model, if it does.
	surprise string
	// excused queues take no further part.
	excused bool
	// untried is set if its dead-letter route matters, and cannot be tried.
	untried error
	doomed  *traffic.Doomed
}

func (s *subject) excuse(reason string) error {
	s.excused = true
	return s.History.Record(history.Event{Kind: history.Unexercised, Queue: s.Queue.Name, Reason: reason})
}

// attempt excuses the queue if a step fails, so that the others go on.
func (s *subject) attempt(ctx context.Context, step func(context.Context) error) error {
	own, cancel := context.WithTimeoutCause(ctx, queuePatience, fmt.Errorf("%s passed", queuePatience))
	defer cancel()
	if err := step(own); err != nil && ctx.Err() == nil {
		return s.excuse(err.Error())
	}
	return context.Cause(ctx)
}

// discover sees what the queue became, and corrects the model by that.
func (s *subject) discover(ctx context.Context) error {
	return s.attempt(ctx, func(ctx context.Context) (err error) {
		var is cluster.Identity
		if s.Queue, is, err = s.Queue.Discover(ctx); err != nil {
			return fmt.Errorf("the import did not leave it there: %w", err)
		}
		m := s.model
		expected := describe(m.Type, min(m.Members, s.Queue.Size), m.Policy, m.OperatorPolicy)
		if m.Type == topology.Mirrored && is.Type == topology.Classic && is.Policy == m.Policy {
			s.Queue.Shape.Type, s.Queue.Shape.Members = topology.Mirrored, min(m.Members, s.Queue.Size)
		}
		underOthers := is.Policy != m.Policy || is.OperatorPolicy != m.OperatorPolicy
		m.Type, m.Members, m.Policy, m.OperatorPolicy = s.Queue.Shape.Type, s.Queue.Shape.Members, is.Policy, is.OperatorPolicy
		if became := describe(m.Type, m.Members, m.Policy, m.OperatorPolicy); became != expected {
			s.surprise = fmt.Sprintf("it became %s, and an audit expects %s", became, expected)
		}
		if underOthers { // its TTL, limits and dead letters are then not what the model has
			return errors.New(s.surprise)
		}
		now, err := s.Queue.AwaitDeclared(ctx)
		if err != nil {
			return err
		}
		s.members = now.Members
		return cmp.Or(s.History.Record(history.Event{Kind: history.Declare, Queue: m.Name, Nodes: now.Members, Raft: now.Raft()}), flawOf(m))
	})
}

func describe(kind topology.QueueType, members int, policy, operator string) string {
	return fmt.Sprintf("a %s queue on %s under the policies %q and %q", kind, quorum.Count(members), policy, operator)
}

// flawOf says why no rehearsal can test such a queue, if none can.
func flawOf(q *topology.Queue) error {
	switch {
	case strings.ContainsAny(q.Name, "\r\n"):
		return errors.New("no client can consume it, since the broker strips line breaks from the name that a client sends")
	case q.TTL != nil && *q.TTL == 0, q.MaxLength != nil && *q.MaxLength == 0, q.MaxBytes != nil && *q.MaxBytes < smallestLimit:
		return errors.New("its TTL or length limit lets it hold no message")
	}
	return nil
}

// smallestLimit is room for one of our messages, in bytes.
const smallestLimit = 200

// doom takes the queue's first message, if it has one.
func (s *subject) doom(ctx context.Context) error {
	return s.attempt(ctx, func(ctx context.Context) error {
		client, err := s.Client(ctx, "rejecter")
		if err != nil {
			return err
		}
		if now, err := s.Queue.AwaitLeader(ctx); err != nil || now.Ready == 0 {
			return err
		}
		taking, cancel := context.WithTimeout(ctx, takePatience)
		defer cancel()
		if s.doomed, err = client.Doom(taking); taking.Err() != nil && s.model.TTL != nil {
			return nil
		}
		return err
	})
}

// reject returns once the dead letter has left the queue. With no route, the message is acked instead.
func (s *subject) reject(ctx context.Context, route *history.Route) error {
	if s.doomed == nil {
		return nil
	}
	return s.attempt(ctx, func(ctx context.Context) error {
		if route == nil {
			return cmp.Or(s.doomed.Spare(ctx), s.untried)
		}
		if err := s.doomed.Reject(ctx, *route); err != nil {
			return err
		}
		_, err := s.Queue.Await(ctx, "its dead letter to leave", func(now cluster.Consensus) error {
			if now.Held > now.Ready {
				return errors.New("it has not")
			}
			return nil
		})
		return err
	})
}

func (s *subject) letGo() {
	if s.doomed != nil {
		s.doomed.Close()
	}
}

// probe sends a message straight to the queue. What comes of it is in the history, and is no error.
func (s *subject) probe(ctx context.Context, down quorum.Node) error {
	client, err := s.Client(ctx, "prober")
	if err != nil {
		return err
	}
	left := len(slices.DeleteFunc(slices.Clone(s.members), func(n quorum.Node) bool { return n == down }))
	shouldConfirm := left >= quorum.Majority(len(s.members)) || s.model.Type == topology.Mirrored && s.model.Members > 1
	patience := watchTime
	if shouldConfirm {
		patience = queuePatience
	}
	own, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if shouldConfirm {
		_, _ = s.Queue.AwaitLeader(own) // if there is none, the probe shows that
	}
	publisher := traffic.Publisher{Client: client}
	settle := publisher.Settle
	if shouldConfirm && (s.model.Overflow == "" || s.model.Overflow == topology.DropHead) { // a nack is then no sign of a full queue
		settle = publisher.Insist
	}
	if publisher.Send(own, s.nextID()) == nil {
		_ = settle(own)
	}
	return cmp.Or(publisher.Close(), context.Cause(ctx))
}

// recover returns once the queue is as well as it gets, so that the next fault is its only one.
func (s *subject) recover(ctx context.Context) error {
	return s.attempt(ctx, func(ctx context.Context) error {
		_, _, err := s.Queue.AwaitInStep(ctx)
		if err == nil && s.model.SyncsMirrors {
			_, err = s.Queue.AwaitDeclared(ctx)
		}
		if errors.Is(err, cluster.ErrNoQueue) {
			return nil // the drain records that
		}
		return err
	})
}

func (s *subject) drain(ctx context.Context) error {
	return s.attempt(ctx, func(ctx context.Context) error {
		_, err := s.Drain(ctx, s.nextID())
		return err
	})
}
