package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// ensurePublisher gives the play its one publisher, which keeps its connection from step to step.
func (p *play) ensurePublisher(ctx context.Context) error {
	if p.publisher != nil {
		return nil
	}
	client, err := p.Client(ctx, "publisher")
	p.publisher = &traffic.Publisher{Client: client, Publishing: p.setup.Publishing, Routes: p.routes()}
	return err
}

func (p *play) nextIDs(count int) []history.MessageID {
	ids := make([]history.MessageID, count)
	for i := range ids {
		p.sent++
		ids[i] = history.MessageID(fmt.Sprintf("m-%d", p.sent))
	}
	return ids
}

// publish sends count new messages, and sends again what is nacked, as a queue may do during an election.
func publish(count int) Step {
	return func(ctx context.Context, p *play) error {
		if err := offer(count)(ctx, p); err != nil {
			return err
		}
		return p.publisher.Insist(ctx)
	}
}

// offer sends count new messages, and waits for every answer that is to come.
func offer(count int) Step {
	return func(ctx context.Context, p *play) error {
		if err := p.ensurePublisher(ctx); err != nil {
			return err
		}
		var err error
		if p.setup.Unheard && p.sent == 0 {
			err = p.publisher.SendUnheard(ctx, func(ctx context.Context) error { return awaitStored(ctx, p) }, p.nextIDs(count)...)
		} else {
			err = p.publisher.Send(ctx, p.nextIDs(count)...)
		}
		if err != nil {
			return err
		}
		return p.publisher.Settle(ctx)
	}
}

// awaitStored returns once the queue holds all that was sent, which a publisher with no confirms cannot know.
func awaitStored(ctx context.Context, p *play) error {
	_, err := p.Queue.Await(ctx, p.Queue.Name+" to store the batch", func(now cluster.Consensus) error {
		if now.Held < p.sent {
			return fmt.Errorf("it holds %d of %d", now.Held, p.sent)
		}
		return nil
	})
	return err
}

// resendRefused is what a publisher does that heeds returns and nacks.
func resendRefused(ctx context.Context, p *play) error { return p.publisher.ResendRefused(ctx) }

// publishInto sends count messages as the fault lands, on the connection that the publisher had before.
func publishInto(f fault.Fault, count int) Step {
	return func(ctx context.Context, p *play) error {
		if err := p.leadFromHome(ctx); err != nil {
			return err
		}
		if err := p.inject(ctx, f, salvo{p, count}); err != nil {
			return err
		}
		return p.publisher.Insist(ctx)
	}
}

type salvo struct {
	p     *play
	count int
}

func (s salvo) RecordMidFlight(_ context.Context, e history.Event) error {
	return s.p.History.Record(e)
}

func (s salvo) Probe(ctx context.Context) error {
	return s.p.publisher.Send(ctx, s.p.nextIDs(s.count)...)
}

// flood writes more than any socket can buffer, to a broker that has stopped reading.
// It returns when the watch is over, which shows that such a write can be ended.
func flood(ctx context.Context, p *play) error {
	client, err := p.Client(ctx, "flood")
	if err != nil {
		return err
	}
	publisher := traffic.Publisher{Client: client, Publishing: traffic.Publishing{BodySize: 256 << 10}}
	watched, cancel := context.WithTimeout(ctx, watchTime)
	defer cancel()
	err = cmp.Or(publisher.Send(watched, p.nextIDs(128)...), publisher.Settle(watched))
	if watched.Err() != nil {
		err = context.Cause(ctx)
	}
	return errors.Join(err, publisher.Close())
}
