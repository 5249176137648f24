package audit

import (
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/topology"
)

// The search for a cycle is bounded for each queue, so that a large file stays quick.
const (
	longestCycle = 12
	cycleSteps   = 200
)

// departure is a message that leaves through an exchange, with headers that are not known.
type departure struct {
	exchange topology.Ref
	key      string
	// anyKey makes key a topic pattern.
	anyKey bool
}

func (d departure) message() topology.Message {
	return topology.Message{Key: d.key, AnyKey: d.anyKey, AnyHeaders: true}
}

// deadLetter is how a message with this key leaves the queue.
func deadLetter(q *topology.Queue, key string, anyKey bool) departure {
	if q.DeadLetter.Key != nil {
		key, anyKey = *q.DeadLetter.Key, false
	}
	return departure{topology.Ref{VHost: q.VHost, Name: q.DeadLetter.Exchange}, key, anyKey}
}

func (a auditor) checkDeadLetters(q *topology.Queue) {
	exchange, fate := q.DeadLetter.Exchange, "dropped"
	if q.DeadLetter.AtLeastOnce {
		fate = "stuck in it, out of any consumer's reach"
	} else {
		a.report(atMostOnce, q, "it sends each dead letter once, with no confirm, so those are lost while their queue is away or full")
	}
	if a.Exchange(topology.Ref{VHost: q.VHost, Name: exchange}) == nil {
		a.report(exchangeMissing, q, "its dead-letter exchange %s does not exist, so its dead letters are %s", exchange, fate)
		return
	}
	if exchange == "" {
		exchange = "(the default one)"
	}
	departures := a.departuresOf(q)
	nowhere := func(d departure) bool { return !a.leadsAnywhere(d) }
	switch stray := slices.IndexFunc(departures[1:], nowhere); {
	case !slices.ContainsFunc(departures, a.leadsAnywhere):
		a.report(lettersUnroutable, q, "its dead-letter exchange %s routes no key that they can have to a queue, such as %q, so its dead letters are %s",
			exchange, departures[len(departures)-1].key, fate)
		return
	case stray >= 0:
		a.report(someUnroutable, q, "a message that came with the key %q keeps it, and the dead-letter exchange %s routes that to no queue", departures[1+stray].key, exchange)
	}
	if path := a.findCycle(q); path != nil {
		a.report(cycle, q, "its dead letters come back to it (%s): for ever if a consumer rejects them, and else the broker drops them", strings.Join(path, " -> "))
	}
}

// StrandsDeadLetters is true if no dead letter of the queue can reach any queue, whatever its key and headers.
func StrandsDeadLetters(router *topology.Router, q *topology.Queue) bool {
	a := auditor{Router: router, leads: map[departure]bool{}}
	return !slices.ContainsFunc(a.departuresOf(q), a.leadsAnywhere)
}

// departuresOf covers all of a queue's dead letters. A message keeps the key that
// it came with: the queue's name, which is listed first, or one that a binding lets in.
func (a auditor) departuresOf(q *topology.Queue) []departure {
	departures := []departure{deadLetter(q, q.Name, false)}
	for _, b := range a.IntoQueue(q.Ref) {
		if q.DeadLetter.Key == nil {
			departures = append(departures, a.departureAfter(q, b))
		}
	}
	return departures
}

// departureAfter is how the messages that came by a binding leave the queue.
func (a auditor) departureAfter(q *topology.Queue, b *topology.Binding) departure {
	switch source := a.Exchange(topology.Ref{VHost: b.VHost, Name: b.Source}); {
	case source != nil && source.Type == topology.Direct:
		return deadLetter(q, b.Key, false)
	case source != nil && source.Type == topology.Topic:
		return deadLetter(q, b.Key, strings.ContainsAny(b.Key, "*#"))
	default:
		return deadLetter(q, "#", true)
	}
}

func (a auditor) leadsAnywhere(d departure) bool {
	leads, known := a.leads[d]
	if known {
		return leads
	}
	leads = d.anyKey && d.exchange.Name == "" // it may be any queue's name
	for range a.Route(d.exchange, d.message()) {
		leads = true
		break
	}
	a.leads[d] = leads
	return leads
}

// findCycle follows a real message from the queue, and returns the queues on its way back there, if it has one.
func (a auditor) findCycle(q *topology.Queue) []string {
	keys := []string{q.Name}
	if bindings := a.IntoQueue(q.Ref); bindings != nil && q.DeadLetter.Key == nil {
		keys = nil
		for _, b := range bindings {
			keys = append(keys, a.Example(b).Key)
		}
	}
	steps := 0
	var follow func(from *topology.Queue, key string, trail []departure) []string
	follow = func(from *topology.Queue, key string, trail []departure) []string {
		d := deadLetter(from, key, false)
		for _, next := range a.deadLetterers(d) {
			if steps++; next == q {
				return []string{from.Name, q.Name}
			}
			if steps > cycleSteps {
				return nil
			}
			if len(trail) == longestCycle || slices.Contains(trail, d) {
				continue
			}
			if rest := follow(next, d.key, append(trail, d)); rest != nil {
				return append([]string{from.Name}, rest...)
			}
		}
		return nil
	}
	for _, key := range keys {
		if path := follow(q, key, nil); path != nil {
			return path
		}
	}
	return nil
}

// deadLetterers lists the queues that get the message, and would pass it on in turn.
func (a auditor) deadLetterers(d departure) []*topology.Queue {
	queues, known := a.onward[d]
	if known {
		return queues
	}
	looked := 0
	for q := range a.Route(d.exchange, d.message()) {
		if q.DeadLetter != nil {
			queues = append(queues, q)
		}
		if looked++; looked == cycleSteps {
			break
		}
	}
	a.onward[d] = queues
	return queues
}
