package features

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/cluster"
)

const (
	queuePrefix = "quorumgate.features."
	bodySize    = 100
	// patience is how long a thing is waited for before it counts as not happening. A quorum queue's slowest timer is 5 s.
	patience = 30 * time.Second
)

// trial is one probe on one type of queue. It has a queue and a connection of its own.
type trial struct {
	cluster.Queue
	probe probe
	// afterCrash is the second part of a probe that needs a crash.
	afterCrash probe
	cell       *Cell
	*broker.Sender
}

// run fills the cell. A refusal by the broker is a finding, and any other error ends the survey.
func (t *trial) run(ctx context.Context) error {
	err := t.connect(ctx)
	if err == nil {
		*t.cell, err = t.probe(ctx, t)
		t.Sender.Close()
	}
	if reason, refused := refusal(err); refused {
		*t.cell = Cell{Note: "refused", Refusal: reason}
		return nil
	}
	if err != nil {
		return fmt.Errorf("probing %s: %w", t.Name, err)
	}
	return nil
}

// refused marks an error that may be the broker's answer to the very thing under test.
type refused struct{ error }

func (r refused) Unwrap() error { return r.error }

// underTest marks err, unless it is nil.
func underTest(err error) error {
	if err == nil {
		return nil
	}
	return refused{err}
}

func refusal(err error) (reason string, _ bool) {
	if _, marked := errors.AsType[refused](err); !marked {
		return "", false
	}
	return broker.Refusal(err)
}

// connect replaces the connection, which a refusal ends.
func (t *trial) connect(ctx context.Context) error {
	conn, err := broker.Dial(ctx, t.Nodes[0].AMQP, "features")
	if err != nil {
		return err
	}
	sender, err := conn.Sender(ctx, 1)
	if err != nil {
		conn.Close()
		return err
	}
	if t.Sender != nil {
		t.Sender.Close()
	}
	t.Sender = sender
	return nil
}

// declare declares the trial's queue with these arguments, and returns once all nodes know it, and its copies are up.
func (t *trial) declare(ctx context.Context, arguments broker.Table) error {
	if err := t.sendDeclaration(ctx, arguments); err != nil {
		return err
	}
	queue := t.Queue
	if queue.Shape.Exclusive && queue.Shape.Type == cluster.Mirrored {
		queue.Shape.Type = cluster.Classic // whether it gets mirrors is the question
	}
	_, err := queue.AwaitDeclared(ctx)
	return err
}

func (t *trial) sendDeclaration(ctx context.Context, arguments broker.Table) error {
	t.Shape.Arguments = arguments
	if t.Shape.Type == cluster.Mirrored {
		if err := t.SetPolicy(ctx, t.Nodes[0], nil); err != nil {
			return err
		}
	}
	return underTest(t.DeclareQueue(ctx, t.Declaration()))
}

// declareEither falls back on no arguments if the broker refuses these, since a type may need none to do the same.
func (t *trial) declareEither(ctx context.Context, arguments broker.Table) error {
	err := t.declare(ctx, arguments)
	if _, refused := refusal(err); !refused {
		return err
	}
	if err := t.connect(ctx); err != nil {
		return err
	}
	return t.declare(ctx, nil)
}

// withDeadLetters declares a classic queue, and returns its name, and the arguments with that as their dead-letter queue.
func (t *trial) withDeadLetters(ctx context.Context, arguments broker.Table) (string, broker.Table, error) {
	dead := cluster.Queue{Cluster: t.Cluster, Name: t.Name + ".dead", Shape: cluster.Shape{Type: cluster.Classic}}
	arguments["x-dead-letter-exchange"], arguments["x-dead-letter-routing-key"] = "", dead.Name
	return dead.Name, arguments, t.DeclareQueue(ctx, dead.Declaration())
}

// message is numbered by its id.
func (t *trial) message(number int) broker.Message {
	return broker.Message{ID: strconv.Itoa(number), Body: make([]byte, bodySize), To: broker.Address{Key: t.Name}}
}

// store sends messages, and is an error unless each is confirmed.
func (t *trial) store(ctx context.Context, messages ...broker.Message) error {
	for _, m := range messages {
		if answer, err := t.Publish(ctx, m); err != nil || answer != broker.Confirmed {
			return cmp.Or(err, fmt.Errorf("message %s was refused", m.ID))
		}
	}
	return nil
}

// messages are numbered from 1.
func (t *trial) messages(count int) (all []broker.Message) {
	for number := 1; number <= count; number++ {
		all = append(all, t.message(number))
	}
	return all
}

// takeAll gets what a queue has ready, and returns the messages' numbers.
func (t *trial) takeAll(ctx context.Context, queue string) (numbers []int, _ error) {
	for {
		d, err := t.Get(ctx, queue)
		if d == nil || err != nil {
			return numbers, err
		}
		number, err := strconv.Atoi(d.ID)
		if err := cmp.Or(err, t.AckThrough(ctx, *d)); err != nil {
			return nil, err
		}
		numbers = append(numbers, number)
	}
}

var errNotYet = errors.New("not yet")

// happens says whether the condition comes true in time.
func happens(ctx context.Context, condition func() (bool, error)) (bool, error) {
	// The condition is not given the deadline, since that would end its connection.
	err := await.Until(ctx, "a feature to show", patience, func(context.Context) error {
		met, err := condition()
		switch {
		case err != nil:
			return await.Hopeless(err)
		case !met:
			return errNotYet
		}
		return nil
	})
	if errors.Is(err, errNotYet) && ctx.Err() == nil {
		return false, nil
	}
	return err == nil, err
}

func (t *trial) comesToHold(ctx context.Context, queue string, count int) (bool, error) {
	return happens(ctx, func() (bool, error) {
		ready, err := t.Ready(ctx, queue)
		return ready == count, err
	})
}

func (t *trial) vanishes(ctx context.Context) (bool, error) {
	return happens(ctx, func() (bool, error) { return t.Unknown(ctx) })
}
