package rehearse

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

const (
	maxRoutesEach = 3
	maxHops       = 4
)

// route is a message that a client can publish, and the exchange to publish it to.
type route struct {
	exchange topology.Ref
	topology.Message
}

// routesOf returns routes that together reach every queue of the model, by vhost.
func routesOf(model *topology.Model, router *topology.Router) map[string][]route {
	fallsBackOn := map[topology.Ref][]string{}
	for _, x := range model.Exchanges {
		if x.Alternate != nil {
			alternate := topology.Ref{VHost: x.VHost, Name: *x.Alternate}
			fallsBackOn[alternate] = append(fallsBackOn[alternate], x.Name)
		}
	}
	routes, seen := map[string][]route{}, map[string]bool{}
	for _, q := range model.Queues {
		var own []route
		for _, b := range router.IntoQueue(q.Ref) {
			if r, found := farthestRoute(q, b, router, fallsBackOn); found && len(own) < maxRoutesEach {
				own = append(own, r)
			}
		}
		if own == nil {
			own = []route{{topology.Ref{VHost: q.VHost}, topology.Message{Key: q.Name}}}
		}
		for _, r := range own {
			if key := fmt.Sprintf("%#v", r); !seen[key] {
				seen[key], routes[q.VHost] = true, append(routes[q.VHost], r)
			}
		}
	}
	return routes
}

// farthestRoute starts as many exchanges before the binding as still lets its example through to the queue.
func farthestRoute(q *topology.Queue, b *topology.Binding, router *topology.Router, fallsBackOn map[topology.Ref][]string) (best route, found bool) {
	starts := []route{{topology.Ref{VHost: q.VHost, Name: b.Source}, sendable(router.Example(b))}}
	for hop := 0; hop < maxHops && len(starts) > 0; hop++ {
		var earlier []route
		for _, r := range starts[:min(len(starts), maxBindingsEach)] {
			if len(r.Key) > maxKey || !slices.Contains(slices.Collect(router.Route(r.exchange, r.Message)), q) {
				continue
			}
			if !router.Exchange(r.exchange).Internal {
				best, found = r, true
			}
			for _, name := range fallsBackOn[r.exchange] {
				earlier = append(earlier, route{topology.Ref{VHost: q.VHost, Name: name}, r.Message})
			}
			for _, link := range router.IntoExchange(r.exchange) {
				source := topology.Ref{VHost: q.VHost, Name: link.Source}
				earlier = append(earlier, route{source, sendable(router.Example(link))}, route{source, r.Message})
			}
		}
		starts = earlier
	}
	return best, found
}

const maxKey = 255

// sendable keeps the headers that a client can send as they are, and that do not steer the message themselves.
func sendable(m topology.Message) topology.Message {
	headers := topology.Object{}
	for key, value := range m.Headers {
		switch value.(type) {
		case string, bool, json.Number:
			if key != "x-match" && key != "CC" && key != "BCC" && len(key) <= maxKey {
				headers[key] = value
			}
		}
	}
	m.Headers = headers
	return m
}

// Address is how a message is published to an exchange.
func Address(exchange string, m topology.Message) broker.Address {
	to := broker.Address{Exchange: exchange, Key: m.Key, Headers: broker.Table{}}
	for key, value := range m.Headers {
		to.Headers[key] = value
		if number, isNumber := value.(json.Number); isNumber {
			var err error
			if to.Headers[key], err = number.Int64(); err != nil {
				to.Headers[key], _ = number.Float64() // it is a number
			}
		}
	}
	return to
}

func (r route) forTraffic(router *topology.Router) traffic.Route {
	return traffic.Route{Address: Address(r.exchange.Name, r.Message), Queues: router.Names(r.exchange, r.Message)}
}
