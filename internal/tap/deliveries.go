package tap

import (
	"cmp"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// subscription is a consumer, or a client's basic.get.
type subscription struct {
	queue                         string
	autoAck, temporary, cancelled bool
}

// settlement is what a client said of a delivery.
type settlement struct {
	kind history.Kind
	flight
}

func (ch *channel) subscriptionTo(queue topology.Ref, autoAck bool) *subscription {
	return &subscription{queue: queue.Name, autoAck: autoAck, temporary: !ch.tap.routes.lasts(queue)}
}

func (ch *channel) ofSubscription(kind history.Kind, s *subscription) history.Event {
	return history.Event{Kind: kind, Queue: s.queue, Wire: &history.Wire{Command: ch.command, Channel: ch.number, AutoAck: s.autoAck, Temporary: s.temporary}}
}

func (ch *channel) ofDelivery(kind history.Kind, f flight) history.Event {
	return history.Event{Kind: kind, ID: f.id, Queue: f.queue, Wire: &history.Wire{Command: ch.command, Channel: ch.number, Tag: f.tag}}
}

func (ch *channel) subscribe(args *fields) {
	args.take(2)
	queue, tag, flags := ch.queueNamed(args), args.name(), args.bits()
	ch.await(basicConsume, flags.has(3), func(reply *fields) {
		if reply != nil {
			tag = reply.name()
		}
		s := ch.subscriptionTo(queue, flags.has(1))
		ch.subscriptions[tag] = s
		ch.tap.routes.join(queue)
		e := ch.ofSubscription(history.Subscribe, s)
		e.Count = ch.prefetch
		ch.emit(e)
	})
}

// cancel keeps the subscription known, since deliveries may be on their way.
func (ch *channel) cancel(tag, cause string) {
	s := ch.subscriptions[tag]
	if s == nil || s.cancelled {
		return
	}
	s.cancelled = true
	e := ch.ofSubscription(history.Cancel, s)
	e.Reason = cause
	ch.emit(e)
	if queue := (topology.Ref{VHost: ch.vhost, Name: s.queue}); ch.tap.routes.leave(queue) {
		ch.deleteQueue(queue, "it is auto-delete, and went with its last consumer")
	}
}

func (ch *channel) beginDelivery(by method, args *fields) {
	m := &ch.passing[fromBroker]
	m.begin(by)
	switch m.from = ch.polled; by {
	case basicReturn:
		args.take(2)
		m.reason, m.exchange, m.key = args.name(), args.name(), args.name()
		return
	case basicDeliver:
		m.from = ch.subscriptions[string(args.short())]
	default:
	}
	m.tag, m.redelivered = args.number(8), args.bits().has(0)
}

// deliver is true if the delivery is to pass, and the fault that it brings on to follow.
func (ch *channel) deliver(m *message) (passes bool) {
	s := m.from
	if s == nil { // it was set up while the connection was muted
		return false
	}
	id, _ := m.names()
	f := flight{tag: m.tag, id: id, queue: s.queue}
	if !s.temporary {
		passes = ch.chance(Delivering, s.queue, !s.autoAck) != "" && !s.autoAck
	}
	switch {
	case !ch.muted || passes:
		e := ch.ofDelivery(history.Deliver, f)
		e.Redelivered, e.Wire.AutoAck = m.redelivered, s.autoAck
		if ch.emit(e); !s.autoAck {
			ch.unacked = append(ch.unacked, f)
		}
	case s.autoAck && ch.dead:
		ch.emit(ch.ofDelivery(history.Withheld, f))
	case s.autoAck:
		ch.withheld = append(ch.withheld, f)
	}
	return passes
}

// settle takes the client's ack, nack or reject.
func (ch *channel) settle(m method, args *fields) {
	tag, flags := args.number(8), args.bits()
	kind, multiple := history.Reject, m != basicReject && flags.has(0)
	switch {
	case m == basicAck:
		kind = history.Ack
	case m == basicReject && flags.has(0), m == basicNack && flags.has(1):
		kind = history.Requeue
	}
	from, to, known := ch.unacked.span(tag, multiple)
	switch {
	case !known:
		ch.emit(ch.ofDelivery(history.BadTag, flight{tag: tag}))
	case from == to || kind != history.Ack || ch.chance(Acking, ch.unacked[from].queue, false) == "":
		ch.conclude(kind, from, to)
	}
}

func (ch *channel) conclude(kind history.Kind, from, to int) {
	for _, f := range ch.unacked[from:to] {
		if ch.inTransaction {
			ch.uncommitted = append(ch.uncommitted, settlement{kind, f})
		} else {
			ch.emit(ch.ofDelivery(kind, f))
		}
	}
	ch.unacked.remove(from, to)
}

func (ch *channel) restoreUncommitted() {
	for _, s := range ch.uncommitted {
		ch.unacked = append(ch.unacked, s.flight)
	}
	ch.uncommitted = nil
	slices.SortFunc(ch.unacked, func(a, b flight) int { return cmp.Compare(a.tag, b.tag) })
}
