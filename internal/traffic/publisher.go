package traffic

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
)

const (
	// Window is how many publishes may wait for their confirms.
	Window          = 256
	confirmPatience = 2 * time.Minute
)

// Publisher sends messages under confirms. When its connection ends it goes to
// the next node, and sends what is unknown again under the same id.
type Publisher struct {
	Client
	Transient bool

	// supervised publishers wait for confirms until they are recalled.
	supervised bool
	ids        <-chan history.MessageID
	unsent     []broker.Message
	inFlight   []flight
	events     []history.Event
	refusal    error
}

type flight struct {
	broker.Message
	receipt broker.Receipt
}

// PublishAll returns once the broker has confirmed count messages, named by id.
func (p *Publisher) PublishAll(ctx context.Context, count int, id func(i int) history.MessageID) error {
	ids := make(chan history.MessageID, count)
	for i := range count {
		ids <- id(i)
	}
	close(ids)
	if err := p.Run(ctx, ids); err != nil {
		return err
	}
	return p.refusal
}

// Run publishes ids until there are no more, and each is confirmed or refused.
func (p *Publisher) Run(ctx context.Context, ids <-chan history.MessageID) error {
	p.ids = ids
	for !p.finished() {
		sender, err := connect(ctx, &p.Client, func(ctx context.Context, conn *broker.Conn) (*broker.Sender, error) {
			return conn.Sender(ctx, p.Queue, Window)
		})
		if err != nil {
			return err
		}
		err = p.serve(ctx, sender)
		sender.Close()
		if err := errors.Join(err, p.settle(sender, len(p.inFlight))); err != nil {
			return err
		}
	}
	return nil
}

func (p *Publisher) finished() bool {
	return p.ids == nil && len(p.unsent) == 0 && len(p.inFlight) == 0
}

// serve publishes on one connection for as long as it lasts. Its end is no error.
func (p *Publisher) serve(ctx context.Context, sender *broker.Sender) error {
	silence := time.NewTimer(confirmPatience)
	defer silence.Stop()
	for !p.finished() && sender.Alive() {
		if len(p.inFlight) == 0 {
			silence.Reset(confirmPatience)
		}
		if err := p.send(ctx, sender); err != nil || !sender.Alive() || p.finished() {
			return err
		}
		var ids <-chan history.MessageID
		var answered <-chan struct{}
		var overdue <-chan time.Time
		if p.room() > 0 {
			ids = p.ids
		}
		if len(p.inFlight) > 0 {
			answered = p.inFlight[0].receipt.Settled()
		}
		if answered != nil && !p.supervised {
			overdue = silence.C
		}
		select {
		case id, more := <-ids:
			p.accept(id, more)
		case <-answered:
			silence.Reset(confirmPatience)
			if err := p.settle(sender, p.answered()); err != nil {
				return err
			}
		case <-p.recall:
			p.tries = 0
			return nil
		case <-overdue:
			return fmt.Errorf("%s answered none of %d publishes within %s: it may have no majority, or a resource alarm",
				sender.Node, len(p.inFlight), confirmPatience)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (p *Publisher) room() int { return Window - len(p.inFlight) - len(p.unsent) }

func (p *Publisher) accept(id history.MessageID, more bool) {
	if !more {
		p.ids = nil
		return
	}
	p.unsent = append(p.unsent, broker.Message{ID: string(id), Body: bodyOf(string(id)), Transient: p.Transient})
}

// send fills the window with what there is. It records each publish first.
func (p *Publisher) send(ctx context.Context, sender *broker.Sender) error {
	for p.room() > 0 && len(p.ids) > 0 {
		id, more := <-p.ids
		p.accept(id, more)
	}
	if len(p.unsent) == 0 {
		return nil
	}
	p.events = p.events[:0]
	for _, m := range p.unsent {
		event := p.event(history.Publish, sender.Node, m)
		event.Digest = history.DigestOf(m.Body)
		p.events = append(p.events, event)
	}
	if err := p.History.Record(p.events...); err != nil {
		return err
	}
	for i, receipt := range sender.Send(ctx, p.unsent) {
		p.inFlight = append(p.inFlight, flight{p.unsent[i], receipt})
	}
	p.unsent = p.unsent[:0]
	return context.Cause(ctx)
}

// answered counts the oldest publishes that need no more waiting.
func (p *Publisher) answered() int {
	for i, f := range p.inFlight {
		if !f.receipt.IsSettled() {
			return i
		}
	}
	return len(p.inFlight)
}

// settle records what became of the oldest publishes, and lines the unknown ones up again.
func (p *Publisher) settle(sender *broker.Sender, count int) error {
	p.events = p.events[:0]
	for _, f := range p.inFlight[:count] {
		event := p.event(history.Confirm, sender.Node, f.Message)
		switch answer, reason := sender.Answer(f.receipt); answer {
		case broker.Confirmed:
		case broker.Refused:
			event.Kind, event.Reason = history.Refuse, reason
			p.refusal = fmt.Errorf("%s refused %s (%s); check the queue for a length limit", sender.Node, f.ID, reason)
		case broker.Unknown:
			event.Kind = history.Unknown
			f.Resend++
			p.unsent = append(p.unsent, f.Message)
		}
		p.events = append(p.events, event)
	}
	p.inFlight = p.inFlight[count:]
	return p.History.Record(p.events...)
}
