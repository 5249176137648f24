package tap

import (
	"cmp"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// What is added counts once the broker has answered, and what is taken away at once.
// So no queue is ever held to a message that the broker had no route to it for.

func (ch *channel) declaration(m method, args *fields) {
	act := map[method]func(method, *fields){
		exchangeDeclare: ch.declareExchange, exchangeDelete: ch.deleteExchange, exchangeBind: ch.bind, exchangeUnbind: ch.bind,
		queueDeclare: ch.declareQueue, queuePurge: ch.empty, queueDelete: ch.empty, queueBind: ch.bind, queueUnbind: ch.bind,
	}[m]
	if act != nil {
		args.take(2) // each begins with a field that is no longer used
		act(m, args)
	}
}

func (ch *channel) named(args *fields) topology.Ref {
	return topology.Ref{VHost: ch.vhost, Name: args.name()}
}

func (ch *channel) queueNamed(args *fields) topology.Ref {
	return topology.Ref{VHost: ch.vhost, Name: cmp.Or(args.name(), ch.lastQueue)}
}

func (c *conn) declared(part topology.Model) {
	c.emit(history.Event{Kind: history.Declared, Model: &part})
}

func (ch *channel) declareExchange(m method, args *fields) {
	ref, kind, flags, arguments := ch.named(args), topology.ExchangeType(args.name()), args.bits(), args.table()
	ch.await(m, flags.has(4), func(*fields) {
		if passive := flags.has(0); passive {
			return
		}
		ch.tap.routes.change(func(live *topology.Live) {
			if x := live.DeclareExchange(topology.Exchange{Ref: ref, Type: kind, Transient: !flags.has(1), Internal: flags.has(3)}, arguments); x != nil {
				ch.declared(topology.Model{Exchanges: []*topology.Exchange{x}})
			}
		})
	})
}

func (ch *channel) deleteExchange(_ method, args *fields) {
	ref := ch.named(args)
	ch.tap.routes.change(func(live *topology.Live) { live.DeleteExchange(ref) })
}

func (ch *channel) declareQueue(m method, args *fields) {
	ref, flags, arguments := ch.named(args), args.bits(), args.table()
	passive, durable, exclusive, autoDelete := flags.has(0), flags.has(1), flags.has(2), flags.has(3)
	ch.await(m, flags.has(4), func(reply *fields) {
		if reply != nil {
			ref.Name = reply.name()
		}
		if ch.lastQueue = ref.Name; passive {
			return
		}
		ch.tap.routes.change(func(live *topology.Live) {
			q := live.DeclareQueue(topology.Queue{Ref: ref, Transient: !durable, AutoDelete: autoDelete, Exclusive: exclusive}, arguments)
			if q == nil {
				return
			}
			if ch.declared(topology.Model{Queues: []*topology.Queue{q}}); exclusive {
				ch.owned = append(ch.owned, ref)
			}
		})
	})
}

// empty takes a purge or a delete.
func (ch *channel) empty(m method, args *fields) {
	queue, flags := ch.queueNamed(args), args.bits()
	switch mayBeRefused := flags.has(0) || flags.has(1); {
	case m == queuePurge:
		ch.emit(history.Event{Kind: history.Emptied, Queue: queue.Name, Reason: "the application purged it"})
	case mayBeRefused:
		ch.await(m, flags.has(2), func(*fields) { ch.deleteQueue(queue, "the application deleted it") })
	default:
		ch.await(m, flags.has(2), func(*fields) {})
		ch.deleteQueue(queue, "the application deleted it")
	}
}

func (c *conn) deleteQueue(queue topology.Ref, reason string) {
	c.tap.routes.change(func(live *topology.Live) {
		if live.Router().Queue(queue) != nil {
			live.DeleteQueue(queue)
			c.emit(history.Event{Kind: history.Emptied, Queue: queue.Name, Reason: reason})
		}
	})
}

// bind takes the binding or unbinding of a queue or an exchange.
func (ch *channel) bind(m method, args *fields) {
	b := &topology.Binding{Ref: ch.named(args), Source: args.name(), Key: args.name(), ToExchange: m == exchangeBind || m == exchangeUnbind}
	if b.Name == "" { // the last queue, and with no key, by its name
		b.Name, b.Key = ch.lastQueue, cmp.Or(b.Key, ch.lastQueue)
	}
	noWait := m != queueUnbind && args.bits().has(0)
	if b.Arguments = args.table(); m == queueUnbind || m == exchangeUnbind {
		ch.tap.routes.change(func(live *topology.Live) { live.Unbind(b) })
		return
	}
	ch.await(m, noWait, func(*fields) {
		ch.tap.routes.change(func(live *topology.Live) {
			if live.Bind(b) {
				ch.declared(topology.Model{Bindings: []*topology.Binding{b}})
			}
		})
	})
}
