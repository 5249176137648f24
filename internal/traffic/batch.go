package traffic

import (
	"context"
	"fmt"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
)

// These move a publisher one step at a time, for scenarios that need things to happen between the steps.

const refusalPatience = time.Minute

// Send writes as many of the messages as the window allows, and waits for no answer. Settle does the rest.
func (p *Publisher) Send(ctx context.Context, ids ...history.MessageID) error {
	for _, id := range ids {
		p.accept(id, true)
	}
	if err := p.connect(ctx); err != nil {
		return err
	}
	return p.send(ctx)
}

// SendUnheard is Send on a connection that loses the broker's answers, and breaks once stored has returned.
func (p *Publisher) SendUnheard(ctx context.Context, stored func(context.Context) error, ids ...history.MessageID) error {
	if err := p.connect(ctx); err != nil {
		return err
	}
	p.sender.Deafen()
	if err := p.Send(ctx, ids...); err != nil {
		return err
	}
	if err := stored(ctx); err != nil {
		return err
	}
	p.hangUp()
	return p.Close()
}

// ResendRefused sends what was returned straight to the queue, and insists on that too.
func (p *Publisher) ResendRefused(ctx context.Context) error {
	for _, l := range p.returned {
		l.To, l.route = broker.Address{Key: p.Queue}, nil
		p.unsent = append(p.unsent, l)
	}
	p.returned = nil
	return p.insistOnAll(ctx)
}

// Insist is Settle, but it sends what is nacked again until it is not.
func (p *Publisher) Insist(ctx context.Context) error {
	return await.Until(ctx, "the queue to take what it nacked", refusalPatience, func(ctx context.Context) error {
		p.unsent, p.nacked = append(p.unsent, p.nacked...), nil
		if err := p.Settle(ctx); err != nil {
			return await.Hopeless(err)
		}
		if len(p.nacked) > 0 {
			return p.refusal
		}
		return nil
	})
}

func (p *Publisher) insistOnAll(ctx context.Context) error {
	if err := p.Insist(ctx); err != nil || len(p.returned) == 0 {
		return err
	}
	return fmt.Errorf("%s has no route to %s", p.returned[0].ID, p.returned[0].To.Key)
}

// forward sends a delivery on to a queue, on its way back to the publisher's own, and returns once that is confirmed.
func (p *Publisher) forward(ctx context.Context, m broker.Message, queue string) error {
	m.To, m.Resend = broker.Address{Key: queue}, m.Resend+1
	p.unsent = append(p.unsent, letter{Message: m})
	return p.insistOnAll(ctx)
}

func (p *Publisher) hangUp() {
	if p.sender != nil {
		p.sender.HangUp()
	}
}
