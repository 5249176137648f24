package tap

import (
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// mostReturnable is far more publishes than leave before the return of the first comes back.
const mostReturnable = 10_000

func (ch *channel) beginPublish(args *fields) {
	m := &ch.passing[fromClient]
	m.begin(basicPublish)
	args.take(2)
	m.exchange, m.key = args.name(), args.name()
	m.mandatory = args.bits().has(0)
}

func (ch *channel) publish(m *message) error {
	to, err := ch.tap.routes.of(topology.Ref{VHost: ch.vhost, Name: m.exchange}, m.key, m.headers)
	if err != nil {
		return err
	}
	id, content := m.names()
	answered, doomed := ch.confirms || ch.inTransaction, ch.muted || ch.dead
	if !doomed && (to.lasting != "" || answered) {
		doomed = ch.chance(Publishing, to.lasting, answered) != ""
	}
	ch.emit(history.Event{Kind: history.Publish, ID: id, Route: to.Route, Wire: &history.Wire{
		Command: ch.command, Channel: ch.number, Content: content,
		Transient: !m.persistent, Mandatory: m.mandatory, TTL: m.ttl, Blind: !answered, Doomed: doomed,
	}})
	f := flight{id: id, route: to.Route, queue: to.lasting}
	switch {
	case answered || doomed:
		ch.published++
		f.tag = ch.published
		ch.unconfirmed = append(ch.unconfirmed, f)
	case m.mandatory:
		ch.returnable = append(ch.returnable[max(0, len(ch.returnable)-mostReturnable):], f)
	}
	if ch.dead {
		ch.abandonPublishes("")
	}
	return nil
}

// takeBack takes a return, which comes before the confirm of its publish, if that gets one.
func (ch *channel) takeBack(m *message) {
	if ch.muted {
		return
	}
	id, _ := m.names()
	fits := func(f flight) bool {
		return f.id == id && f.returned == "" && f.route.Exchange == m.exchange && f.route.Key == m.key
	}
	if i := slices.IndexFunc(ch.unconfirmed, fits); i >= 0 {
		ch.unconfirmed[i].returned = "returned: " + m.reason
	} else if i := slices.IndexFunc(ch.returnable, fits); i >= 0 {
		ch.emit(history.Event{Kind: history.Refuse, ID: id, Route: ch.returnable[i].route, Reason: "returned: " + m.reason})
		ch.returnable.remove(0, i+1) // returns come in order
	}
}

// confirm takes the broker's ack or nack, and is false if a fault keeps it from the client.
func (ch *channel) confirm(answer method, tag uint64, multiple bool) bool {
	from, to, _ := ch.unconfirmed.span(tag, multiple)
	if from < to && answer != basicNack && ch.chance(Confirming, ch.unconfirmed[from].queue, false) != "" {
		return false
	}
	for _, f := range ch.unconfirmed[from:to] {
		e := history.Event{Kind: history.Confirm, ID: f.id, Route: f.route, Reason: f.returned}
		if answer == basicNack {
			e.Reason = "nack"
		}
		if e.Reason != "" {
			e.Kind = history.Refuse
		}
		ch.emit(e)
	}
	ch.unconfirmed.remove(from, to)
	return true
}

// commit has the broker's answer confirm the publishes so far, and settle the deliveries.
func (ch *channel) commit() {
	last, settled := ch.published, len(ch.uncommitted)
	ch.await(txCommit, false, func(*fields) {
		if last > 0 && !ch.confirm(txCommitOK, last, true) {
			return
		}
		settled = min(settled, len(ch.uncommitted))
		for _, s := range ch.uncommitted[:settled] {
			ch.emit(ch.ofDelivery(s.kind, s.flight))
		}
		ch.uncommitted = ch.uncommitted[settled:]
	})
}

func (ch *channel) rollBack() {
	for _, f := range ch.unconfirmed {
		ch.emit(history.Event{Kind: history.RolledBack, ID: f.id, Route: f.route, Wire: ch.wire(ch.number)})
	}
	ch.unconfirmed = nil
	ch.restoreUncommitted()
}

func (ch *channel) abandonPublishes(cause string) {
	for _, f := range ch.unconfirmed {
		ch.emit(history.Event{Kind: history.Unknown, ID: f.id, Route: f.route, Reason: cause})
	}
	ch.unconfirmed = nil
}
