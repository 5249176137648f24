package traffic

import (
	"context"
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

// ResendRefused sends what was returned or nacked straight to the queue, until all of it is confirmed.
func (p *Publisher) ResendRefused(ctx context.Context) error {
	for i := range p.refused {
		p.refused[i].To, p.refused[i].route = broker.Address{Key: p.Queue}, nil
	}
	return p.insist(ctx)
}

// insist is Settle, but it takes no refusal for an answer.
func (p *Publisher) insist(ctx context.Context) error {
	return await.Until(ctx, "the broker to take what it refused", refusalPatience, func(ctx context.Context) error {
		p.unsent, p.refused, p.refusal = append(p.unsent, p.refused...), nil, nil
		if err := p.Settle(ctx); err != nil {
			return await.Hopeless(err)
		}
		return p.refusal
	})
}

// forward sends a delivery on to a queue, on its way back to the publisher's own, and returns once that is confirmed.
func (p *Publisher) forward(ctx context.Context, m broker.Message, queue string) error {
	m.To, m.Resend = broker.Address{Key: queue}, m.Resend+1
	p.unsent = append(p.unsent, letter{Message: m})
	return p.insist(ctx)
}

func (p *Publisher) hangUp() {
	if p.sender != nil {
		p.sender.HangUp()
	}
}
