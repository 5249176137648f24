package tap

import (
	"maps"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
)

// channel is one channel of a connection.
type channel struct {
	*conn
	number uint16
	// dead is true once the broker takes nothing more on it.
	dead    bool
	passing [2]message
	// replies holds what to do when the broker answers each request, in their order.
	replies map[method][]func(*fields)
	// lastQueue is the one that an empty name stands for.
	lastQueue string

	confirms, inTransaction bool
	published               uint64
	// returnable are the latest mandatory publishes that will get no confirm.
	unconfirmed, returnable window

	prefetch      int
	subscriptions map[string]*subscription
	polled        *subscription
	// withheld are deliveries that need no ack, and that a fault has kept from the client.
	unacked, withheld window
	// uncommitted are the acks and rejects of the open transaction.
	uncommitted []settlement
}

func (ch *channel) method(from side, m method, args *fields) {
	switch {
	case m == basicPublish && from == fromClient:
		ch.beginPublish(args)
	case from == fromBroker && (m == basicReturn || m == basicDeliver || m == basicGetOK):
		ch.beginDelivery(m, args)
	case ch.muted || ch.dead: // nothing else has any effect
	case m == channelCloseOK:
		ch.end("")
	case from == fromClient:
		ch.request(m, args)
	default:
		ch.answer(m, args)
	}
}

func (ch *channel) request(m method, args *fields) {
	switch m {
	case basicAck, basicNack, basicReject:
		ch.settle(m, args)
	case basicRecover, basicRecoverAsync:
		ch.conclude(history.Requeue, 0, len(ch.unacked))
	case basicQos:
		args.take(4) // a size, which RabbitMQ does not offer
		ch.prefetch = int(args.number(2))
	case basicConsume:
		ch.subscribe(args)
	case basicCancel:
		ch.cancel(args.name(), "")
	case basicGet:
		args.take(2)
		ch.polled = ch.subscriptionTo(ch.queueNamed(args), args.bits().has(0))
	case confirmSelect:
		ch.confirms = true
	case txSelect:
		ch.inTransaction = true
	case txCommit:
		ch.commit()
	case txRollback:
		ch.rollBack()
	default:
		ch.declaration(m, args)
	}
}

func (ch *channel) answer(m method, args *fields) {
	switch m {
	case basicAck, basicNack:
		ch.confirm(m, args.number(8), args.bits().has(0))
	case basicCancel:
		ch.cancel(args.name(), "the broker's cancel")
	case basicCancelOK:
		delete(ch.subscriptions, args.name())
	case channelClose:
		cause := closeReason(args)
		ch.emit(breakOf(cause, ch.wire(ch.number), ch))
		ch.end(cause)
	default:
		if waiting := ch.replies[m]; len(waiting) > 0 {
			ch.replies[m] = waiting[1:]
			waiting[0](args)
		}
	}
}

// await calls then once the broker has done what was requested. With noWait it never says so, and then gets no fields.
func (ch *channel) await(request method, noWait bool, then func(*fields)) {
	if noWait {
		then(nil)
		return
	}
	if ch.replies == nil {
		ch.replies = map[method][]func(*fields){}
	}
	ch.replies[request.ok()] = append(ch.replies[request.ok()], then)
}

func (ch *channel) content(from side, f frame) (passes bool, _ error) {
	m := &ch.passing[from]
	whole, err := m.add(f)
	if err != nil || !whole {
		return false, err
	}
	switch m.by {
	case basicPublish:
		err = ch.publish(m)
	case basicReturn:
		ch.takeBack(m)
	default:
		passes = ch.deliver(m)
	}
	m.by = 0
	return passes, err
}

// end writes off all that the channel had. The cause is empty if the client chose to end it.
func (ch *channel) end(cause string) {
	ch.dead = true
	ch.abandonPublishes(cause)
	ch.restoreUncommitted()
	for _, f := range ch.unacked {
		ch.emit(ch.ofDelivery(history.Abandoned, f))
	}
	for _, f := range ch.withheld {
		ch.emit(ch.ofDelivery(history.Withheld, f))
	}
	ch.unacked, ch.withheld = nil, nil
	for _, tag := range slices.Sorted(maps.Keys(ch.subscriptions)) {
		ch.cancel(tag, cause)
	}
}
