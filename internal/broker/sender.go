package broker

import (
	"context"

	amqp "github.com/rabbitmq/amqp091-go"
)

const resendHeader = "quorumgate-resend"

// Message is what is sent and received.
type Message struct {
	ID   string
	Body []byte
	// Resend numbers the attempts after the first, which tells a republish from a redelivery.
	Resend int
	// Transient messages need not outlive a restart.
	Transient bool
}

// Sender publishes mandatory messages to one queue, under confirms.
type Sender struct {
	*Conn
	queue    string
	returns  chan amqp.Return
	returned map[string]string
	broken   bool
}

// Receipt stands for the broker's answer to one publish.
type Receipt struct {
	id      string
	pending *amqp.DeferredConfirmation
}

// Settled is closed once the answer has come, or cannot come any more.
func (r Receipt) Settled() <-chan struct{} {
	if r.pending == nil {
		return nil
	}
	return r.pending.Done()
}

// IsSettled does not wait.
func (r Receipt) IsSettled() bool {
	select {
	case <-r.Settled():
		return true
	default:
		return false
	}
}

// Answer is what became of a publish.
type Answer int

// An Unknown publish may arrive or not.
const (
	Unknown Answer = iota
	Confirmed
	Refused
)

// Sender puts the connection in confirm mode. The caller must never have more than window publishes unanswered.
func (c *Conn) Sender(ctx context.Context, queue string, window int) (*Sender, error) {
	s := &Sender{Conn: c, queue: queue, returned: map[string]string{}}
	// With room for the whole window, the library never has to drop a return.
	s.returns = c.channel.NotifyReturn(make(chan amqp.Return, window))
	return s, c.call(ctx, "asking for confirms", func() error { return c.channel.Confirm(false) })
}

// Send publishes messages in order, and returns a receipt for each. If that
// fails it hangs up, and the rest are Unknown: some bytes may have left.
func (s *Sender) Send(ctx context.Context, messages []Message) []Receipt {
	receipts := make([]Receipt, len(messages))
	err := s.call(ctx, "publishing", func() error {
		for i, m := range messages {
			publishing := amqp.Publishing{MessageId: m.ID, Body: m.Body, DeliveryMode: amqp.Persistent}
			if m.Transient {
				publishing.DeliveryMode = amqp.Transient
			}
			if m.Resend > 0 {
				publishing.Headers = amqp.Table{resendHeader: int64(m.Resend)}
			}
			// Not NotifyPublish: it reports an early nack as an ack if a multiple ack follows.
			pending, err := s.channel.PublishWithDeferredConfirm("", s.queue, true, false, publishing)
			if err != nil {
				return err
			}
			receipts[i] = Receipt{m.ID, pending}
		}
		return nil
	})
	if err != nil {
		s.broken = true
		s.hangUp()
	}
	return receipts
}

// Alive is false once the connection is of no more use.
func (s *Sender) Alive() bool { return !s.broken && !s.channel.IsClosed() }

// Answer reads a receipt, and gives the reason of a refusal. One that is not settled is Unknown.
func (s *Sender) Answer(r Receipt) (answer Answer, reason string) {
	if !r.IsSettled() {
		return Unknown, ""
	}
	// A return comes before its confirm, so it is in the channel by now.
	for len(s.returns) > 0 {
		returned := <-s.returns
		s.returned[returned.MessageId] = returned.ReplyText
	}
	if text, ok := s.returned[r.id]; ok {
		delete(s.returned, r.id)
		return Refused, "returned: " + text
	}
	switch {
	case r.pending.Acked():
		return Confirmed, ""
	case s.channel.IsClosed(): // the library settles what was pending just like a nack
		return Unknown, ""
	default:
		return Refused, "nack"
	}
}
