package traffic

import (
	"cmp"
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

// Publishing is a publisher's habits. Its zero value sends small, persistent, mandatory messages under confirms.
type Publishing struct {
	Transient, NotMandatory, NoConfirms bool
	// Window is zero for the usual one.
	Window   int
	BodySize int
	// Body, if set, makes the bodies in place of our own, which any reader can check.
	Body        func(history.MessageID) []byte
	ContentType string
}

// Route is an address, and the queues that a message to it is meant for.
type Route struct {
	broker.Address
	Queues []string
}

// Publisher sends messages. When its connection ends it goes to the next node,
// and sends what is unknown again under the same id.
type Publisher struct {
	Client
	Publishing
	// Routes take turns. Without any, messages go straight to the queue.
	Routes []Route

	// supervised publishers wait for confirms until they are recalled.
	supervised               bool
	sender                   *broker.Sender
	ids                      <-chan history.MessageID
	accepted                 int
	unsent, returned, nacked []letter
	inFlight                 []flight
	events                   []history.Event
	refusal                  error
}

// letter is a message, and its route as the history has it.
type letter struct {
	broker.Message
	route *history.Route
}

type flight struct {
	letter
	receipt broker.Receipt
}

// PublishAll returns once the broker has confirmed count messages, named by id.
func (p *Publisher) PublishAll(ctx context.Context, count int, id func(i int) history.MessageID) error {
	ids := make(chan history.MessageID, count)
	for i := range count {
		ids <- id(i)
	}
	close(ids)
	return cmp.Or(p.Run(ctx, ids), p.refusal)
}

// Run publishes ids until there are no more, and each is confirmed or refused.
func (p *Publisher) Run(ctx context.Context, ids <-chan history.MessageID) error {
	p.ids = ids
	return errors.Join(p.Settle(ctx), p.Close())
}

// Settle returns once all that the publisher was given is confirmed or refused. The caller must Close it.
func (p *Publisher) Settle(ctx context.Context) error {
	for !p.finished() {
		if err := p.connect(ctx); err != nil {
			return err
		}
		if err := p.serve(ctx); err != nil || p.finished() {
			return err
		}
		if err := p.Close(); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the connection, if there is one. What is in flight is then unknown.
func (p *Publisher) Close() error {
	if p.sender == nil {
		return nil
	}
	defer func() { p.sender = nil }()
	p.sender.Close()
	return p.settle(len(p.inFlight))
}

// connect keeps a connection that is still alive.
func (p *Publisher) connect(ctx context.Context) (err error) {
	if p.sender != nil && p.sender.Alive() {
		return nil
	}
	if err := p.Close(); err != nil {
		return err
	}
	window := p.window()
	if p.NoConfirms {
		window = 0
	}
	sender, err := connect(ctx, &p.Client, func(ctx context.Context, conn *broker.Conn) (*broker.Sender, error) { return conn.Sender(ctx, window) })
	if err == nil {
		p.sender = sender
	}
	return err
}

func (p *Publisher) finished() bool {
	return p.ids == nil && len(p.unsent) == 0 && len(p.inFlight) == 0
}

// serve publishes on one connection for as long as it lasts. Its end is no error.
func (p *Publisher) serve(ctx context.Context) error {
	silence := time.NewTimer(confirmPatience)
	defer silence.Stop()
	for !p.finished() && p.sender.Alive() {
		if len(p.inFlight) == 0 {
			silence.Reset(confirmPatience)
		}
		if err := p.send(ctx); err != nil || !p.sender.Alive() || p.finished() {
			return err
		}
		if recalled, err := p.wait(ctx, silence); err != nil || recalled {
			return err
		}
	}
	return nil
}

// wait deals with the next thing that happens.
func (p *Publisher) wait(ctx context.Context, silence *time.Timer) (recalled bool, _ error) {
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
		return false, nil
	case <-answered:
		silence.Reset(confirmPatience)
		return false, p.settle(p.answered())
	case reason := <-p.sender.Blocks():
		return false, p.History.Record(history.Event{Kind: history.Blocked, Node: p.sender.Node, Client: p.Name, Reason: reason})
	case <-p.recall:
		p.tries = 0
		return true, nil
	case <-overdue:
		return false, fmt.Errorf("%s answered none of %d publishes within %s: it may have no majority, or a resource alarm",
			p.sender.Node, len(p.inFlight), confirmPatience)
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

func (p *Publisher) window() int { return cmp.Or(p.Window, Window) }

func (p *Publisher) room() int { return p.window() - len(p.inFlight) - len(p.unsent) }

func (p *Publisher) accept(id history.MessageID, more bool) {
	if !more {
		p.ids = nil
		return
	}
	l := letter{Message: broker.Message{
		ID: string(id), Body: bodyOf(string(id), p.BodySize), To: broker.Address{Key: p.Queue}, Transient: p.Transient, Optional: p.NotMandatory,
	}}
	if p.Body != nil {
		l.Body, l.ContentType = p.Body(id), p.ContentType
	}
	if len(p.Routes) > 0 {
		route := p.Routes[p.accepted%len(p.Routes)]
		l.To, l.route = route.Address, &history.Route{Exchange: route.Exchange, Key: route.Key, Queues: route.Queues}
	}
	p.accepted, p.unsent = p.accepted+1, append(p.unsent, l)
}

// send fills the window with what there is. It records each publish first.
func (p *Publisher) send(ctx context.Context) error {
	for p.room() > 0 && len(p.ids) > 0 {
		id, more := <-p.ids
		p.accept(id, more)
	}
	letters := p.unsent
	if !p.NoConfirms {
		letters = letters[:min(len(letters), p.window()-len(p.inFlight))]
	}
	if len(letters) == 0 {
		return nil
	}
	p.events = p.events[:0]
	messages := make([]broker.Message, len(letters))
	for i, l := range letters {
		event := p.eventOf(history.Publish, l)
		event.Digest = history.DigestOf(l.Body)
		p.events, messages[i] = append(p.events, event), l.Message
	}
	if err := p.History.Record(p.events...); err != nil {
		return err
	}
	for i, receipt := range p.sender.Send(ctx, messages) {
		if !p.NoConfirms {
			p.inFlight = append(p.inFlight, flight{letters[i], receipt})
		}
	}
	p.unsent = p.unsent[len(letters):]
	return context.Cause(ctx)
}

func (p *Publisher) eventOf(kind history.Kind, l letter) history.Event {
	event := p.event(kind, p.sender.Node, l.Message)
	if l.route != nil {
		event.Queue, event.Route = "", l.route
	}
	return event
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
func (p *Publisher) settle(count int) error {
	p.events = p.events[:0]
	for _, f := range p.inFlight[:count] {
		event := p.eventOf(history.Confirm, f.letter)
		f.Resend++
		answer, reason := p.sender.Answer(f.receipt)
		switch answer {
		case broker.Confirmed:
		case broker.Returned:
			event.Kind, p.returned = history.Refuse, append(p.returned, f.letter)
		case broker.Nacked:
			event.Kind, p.nacked = history.Refuse, append(p.nacked, f.letter)
		case broker.Unknown:
			event.Kind, p.unsent = history.Unknown, append(p.unsent, f.letter)
		}
		if event.Reason = reason; event.Kind == history.Refuse {
			p.refusal = fmt.Errorf("%s refused %s (%s); check the queue for a length limit", p.sender.Node, f.ID, reason)
		}
		p.events = append(p.events, event)
	}
	p.inFlight = p.inFlight[count:]
	return p.History.Record(p.events...)
}
