package traffic

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/inbox"
)

// Moment is a step in the work on a message, at which a worker can die.
type Moment string

// The moments, in the order in which they come.
const (
	BeforeWork  Moment = "before the work"
	AfterEffect Moment = "right after the effect"
	BeforeAck   Moment = "before the ack"
	// MidRetry comes after the first act of a reaction to a failure.
	MidRetry Moment = "in the middle of a retry"
)

// Working is a worker's habits. Its zero value acks by hand after the work, behind a transactional inbox.
// Every fifth message is troubled: failures and deaths happen on those.
type Working struct {
	AutoAck bool
	// Prefetch is the limit that it means to have. With ForgetsPrefetch, it does not tell the broker.
	Prefetch        int
	ForgetsPrefetch bool
	Guard           inbox.Guard
	// Failures is how often the work on a troubled message fails before it succeeds.
	Failures  int
	OnFailure Reaction
	// Deaths happen once each, in this order.
	Deaths []Moment
}

// Worker is a consumer like an application's: it works on one message at a time,
// and can fail at that, or die. It is then started again, as by a supervisor.
type Worker struct {
	Consumer
	Working
	// Onward is where it sends a message for each retry. The last takes all later ones.
	Onward []string

	// sender sends messages on. Its queue is the one that they are meant for in the end.
	sender Publisher
	// turns lets it work on one message for each value, and on all once it is closed.
	turns  chan struct{}
	handle Reaction
	// failures is a fact of the world, and so outlives a death.
	failures map[string]int
}

var (
	errDied   = errors.New("the worker died")
	errCutOff = errors.New("the worker lost its connection")
)

// NewWorker returns a worker that holds what it is given until it is allowed to work.
func NewWorker(client Client, habits Working, effects *inbox.DB) *Worker {
	return &Worker{
		Consumer: Consumer{Client: client, Reading: Reading{Effects: effects}}, Working: habits, Onward: []string{client.Queue},
		sender: Publisher{Client: client}, turns: make(chan struct{}, math.MaxInt32), handle: work, failures: map[string]int{},
	}
}

// NewMover returns a worker whose work is to move each message from a side queue back to the client's queue.
func NewMover(client Client, from string, prefetch int) *Worker {
	w := NewWorker(client, Working{Prefetch: prefetch}, nil)
	w.Queue, w.handle = from, RepublishThenAck
	return w
}

// Allow lets it deal with count more messages.
func (w *Worker) Allow(count int) {
	for range count {
		w.turns <- struct{}{}
	}
}

// Release lets it deal with all messages from now on. Call it once, and Allow no more.
func (w *Worker) Release() { close(w.turns) }

// Run works until ctx ends, which is no error.
func (w *Worker) Run(ctx context.Context) error {
	subscription := broker.Subscription{Queue: w.Queue, Prefetch: w.Prefetch, AutoAck: w.AutoAck}
	if w.ForgetsPrefetch {
		subscription.Prefetch = 0
	}
	return w.run(ctx, subscription, func(ctx context.Context, receiver *broker.Receiver) error {
		err := w.serve(ctx, receiver)
		if errors.Is(err, errDied) || errors.Is(err, errCutOff) || ctx.Err() != nil {
			err = nil
		}
		return errors.Join(err, w.sender.Close())
	})
}

// serve is one life of the worker. All that it remembers is in here.
func (w *Worker) serve(ctx context.Context, receiver *broker.Receiver) error {
	if err := w.recordSubscription(receiver.Node, w.Prefetch); err != nil {
		return err
	}
	var held []broker.Delivery
	for {
		var turn <-chan struct{}
		if len(held) > 0 {
			turn = w.turns
		}
		batch, ended := receiver.Receive(ctx, turn)
		if ended != nil {
			return errCutOff
		}
		var err error
		if len(batch) > 0 {
			held = append(held, batch...)
			w.advance(func(p *Progress) { p.Held = len(held) })
			err = w.record(receiver.Node, batch)
		} else {
			err, held = w.handle(ctx, job{w, receiver, held[0]}), held[1:]
			w.advance(func(p *Progress) { p.Held, p.Dealt = len(held), p.Dealt+1 })
		}
		if err != nil {
			return err
		}
	}
}

// job is a worker's dealings with one delivery.
type job struct {
	w        *Worker
	receiver *broker.Receiver
	delivery broker.Delivery
}

func work(ctx context.Context, j job) error {
	id := j.delivery.ID
	if !intact(j.delivery.Message) {
		return j.reject(ctx)
	}
	if err := j.reach(ctx, BeforeWork); err != nil {
		return err
	}
	if j.troubled() && j.w.failures[id] < j.w.Failures {
		j.w.failures[id]++
		if err := j.record(history.WorkFailed, ""); err != nil {
			return err
		}
		return j.w.OnFailure(ctx, j)
	}
	if j.w.Effects != nil {
		if err := j.w.Effects.Apply(id, func() error { return j.reach(ctx, AfterEffect) }); err != nil {
			return err
		}
	}
	if err := j.reach(ctx, BeforeAck); err != nil || j.w.AutoAck {
		return err
	}
	return j.ack(ctx)
}

func (j job) troubled() bool {
	return strings.HasSuffix(j.delivery.ID, "0") || strings.HasSuffix(j.delivery.ID, "5")
}

// reach is errDied if the worker is to die here. What it has written so far has then reached the broker.
func (j job) reach(ctx context.Context, m Moment) error {
	if !j.troubled() || len(j.w.Deaths) == 0 || j.w.Deaths[0] != m {
		return nil
	}
	if j.receiver.Sync(ctx) != nil {
		return errCutOff
	}
	j.w.Deaths = j.w.Deaths[1:]
	j.receiver.HangUp()
	j.w.sender.hangUp()
	if err := j.record(history.Die, string(m)); err != nil {
		return err
	}
	return errDied
}

func (j job) record(kind history.Kind, reason string) error {
	event := j.w.event(kind, j.receiver.Node, j.delivery.Message)
	event.Reason = reason
	return j.w.History.Record(event)
}

func (j job) ack(ctx context.Context) error {
	return j.settled(history.Ack, j.receiver.AckThrough(ctx, j.delivery))
}

func (j job) reject(ctx context.Context) error {
	return j.settled(history.Reject, j.receiver.Reject(ctx, j.delivery))
}

func (j job) settled(how history.Kind, written error) error {
	if written != nil {
		return errCutOff
	}
	return j.record(how, "")
}
