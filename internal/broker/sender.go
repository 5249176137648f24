package broker

import (
	"context"
	"maps"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	resendHeader = "quorumgate-resend"
	retryHeader  = "quorumgate-retry"
)

// Message is what is sent and received.
type Message struct {
	ID          string
	Body        []byte
	To          Address
	ContentType string
	// Resend numbers the attempts after the first, which tells a republish from a redelivery.
	Resend int
	// Retry counts how often a consumer has sent it on, to be tried again.
	Retry    int
	Priority uint8
	// Transient messages need not outlive a restart.
	Transient bool
	// Optional messages are not mandatory: the broker drops them in silence if they have no route.
	Optional bool
}

func (m Message) publishing() amqp.Publishing {
	p := amqp.Publishing{MessageId: m.ID, Body: m.Body, ContentType: m.ContentType, DeliveryMode: amqp.Persistent, Priority: m.Priority, Headers: m.To.Headers}
	if m.Transient {
		p.DeliveryMode = amqp.Transient
	}
	if m.Resend > 0 || m.Retry > 0 {
		p.Headers = Table{resendHeader: int64(m.Resend), retryHeader: int64(m.Retry)}
		maps.Copy(p.Headers, m.To.Headers)
	}
	return p
}

// Sender publishes messages.
type Sender struct {
	*Conn
	returns  chan amqp.Return
	returned map[string]string
	blocks   chan string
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
	// Returned and Nacked are the two ways to refuse: for want of a route, and by a queue.
	Returned
	Nacked
)

// Sender puts the connection in confirm mode. The caller must never have more than
// window publishes unanswered. With a window of zero, no publish is ever answered.
func (c *Conn) Sender(ctx context.Context, window int) (*Sender, error) {
	s := &Sender{Conn: c, returned: map[string]string{}, blocks: make(chan string, 1)}
	notices := c.conn.NotifyBlocked(make(chan amqp.Blocking, 1))
	go func() {
		for notice := range notices {
			if notice.Active && len(s.blocks) == 0 {
				s.blocks <- notice.Reason
			}
		}
	}()
	if window == 0 {
		return s, nil
	}
	// With room for the whole window, the library never has to drop a return.
	s.returns = c.channel.NotifyReturn(make(chan amqp.Return, window))
	return s, c.call(ctx, "asking for confirms", func() error { return c.channel.Confirm(false) })
}

// Blocks gives the broker's reason when it stops reading from this connection.
func (s *Sender) Blocks() <-chan string { return s.blocks }

// Send publishes messages in order, and returns a receipt for each. If that
// fails it hangs up, and the rest are Unknown: some bytes may have left.
func (s *Sender) Send(ctx context.Context, messages []Message) []Receipt {
	receipts := make([]Receipt, len(messages))
	err := s.call(ctx, "publishing", func() error {
		for i, m := range messages {
			// Not NotifyPublish: it reports an early nack as an ack if a multiple ack follows.
			pending, err := s.channel.PublishWithDeferredConfirm(m.To.Exchange, m.To.Key, !m.Optional, false, m.publishing())
			if err != nil {
				return err
			}
			receipts[i] = Receipt{m.ID, pending}
		}
		return nil
	})
	if err != nil {
		s.broken = true
		s.HangUp()
	}
	return receipts
}

// Publish sends one message, and waits for its answer.
func (s *Sender) Publish(ctx context.Context, m Message) (answer Answer, err error) {
	receipt := s.Send(ctx, []Message{m})[0]
	err = s.call(ctx, "publishing", func() error {
		if s.Alive() {
			<-receipt.Settled()
		}
		if answer, _ = s.Answer(receipt); answer == Unknown {
			return amqp.ErrClosed
		}
		return nil
	})
	return answer, err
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
		return Returned, "returned: " + text
	}
	switch {
	case r.pending.Acked():
		return Confirmed, ""
	case s.channel.IsClosed(): // the library settles what was pending just like a nack
		return Unknown, ""
	default:
		return Nacked, "nack"
	}
}
