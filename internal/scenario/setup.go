package scenario

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// Setup is a topology, and the habits of its clients. Its zero value is one quorum queue, used with care.
type Setup struct {
	// Queue is the main queue: the one that workers consume, and whose leader faults look for.
	Queue     cluster.Shape
	Others    []Queue
	Exchanges []Exchange
	// Routes take turns. Without any, messages go straight to the main queue.
	Routes []Route

	Publishing traffic.Publishing
	// Unheard has the publisher miss the confirms of its first batch.
	Unheard bool
	Working traffic.Working
	// ForgetsOffset has a stream's second reader not say where to start.
	ForgetsOffset bool
}

// local is a name within one play. In arguments too, it stands for the name that the broker is given.
type local string

// mainQueue is the local name of the main queue.
const mainQueue local = ""

// Purpose is what a queue is to the main queue.
type Purpose int

// The purposes. All but peer make it a side queue.
const (
	// A peer is a destination in its own right.
	peer Purpose = iota
	// parking is where a message ends that the main queue cannot use.
	parking
	// delay holds a message for a while, and then gives it back.
	delay
)

// Queue is a queue besides the main one.
type Queue struct {
	Name    local
	Purpose Purpose
	Shape   cluster.Shape
}

// Exchange is an exchange, with its bindings.
type Exchange struct {
	Name      local
	Type      topology.ExchangeType
	Arguments broker.Table
	Bindings  []Binding
}

// Binding leads to a queue.
type Binding struct {
	Queue   local
	Key     string
	Headers broker.Table
}

// Route is where a message is sent, and the queues that it is meant for.
type Route struct {
	Exchange local
	Key      string
	Headers  broker.Table
	Reaches  []local
}

// fanoutTo is an exchange of the queue's own name, which leads to it alone.
func fanoutTo(queue local) Exchange {
	return Exchange{Name: queue, Type: topology.Fanout, Bindings: []Binding{{Queue: queue}}}
}

func (p *play) name(n local) string {
	if n == mainQueue {
		return p.Queue.Name
	}
	return p.Queue.Name + "." + string(n)
}

func (p *play) resolve(arguments broker.Table) broker.Table {
	resolved := maps.Clone(arguments)
	for key, value := range arguments {
		if n, ok := value.(local); ok {
			resolved[key] = p.name(n)
		}
	}
	return resolved
}

func (p *play) queue(q Queue) cluster.Queue {
	q.Shape.Arguments = p.resolve(q.Shape.Arguments)
	return cluster.Queue{Cluster: p.Queue.Cluster, Name: p.name(q.Name), Shape: q.Shape}
}

// others lists the other queues that have one of the purposes.
func (p *play) others(purposes ...Purpose) (queues []cluster.Queue) {
	for _, q := range p.setup.Others {
		if slices.Contains(purposes, q.Purpose) {
			queues = append(queues, p.queue(q))
		}
	}
	return queues
}

func (p *play) queues() []cluster.Queue {
	return append([]cluster.Queue{p.Queue}, p.others(peer, parking, delay)...)
}

func (p *play) routes() (routes []traffic.Route) {
	for _, r := range p.setup.Routes {
		route := traffic.Route{Address: broker.Address{Exchange: p.name(r.Exchange), Key: r.Key, Headers: r.Headers}}
		for _, queue := range r.Reaches {
			route.Queues = append(route.Queues, p.name(queue))
		}
		routes = append(routes, route)
	}
	return routes
}

// build declares the topology, with every queue that can be led by the same node.
func (p *play) build(ctx context.Context) error {
	first, err := p.Declare(ctx)
	if err != nil {
		return err
	}
	p.home = first.Leader
	for _, q := range p.setup.Others {
		serves := p.Queue.Name
		if q.Purpose == peer {
			serves = ""
		}
		if _, err := p.on(p.queue(q)).declareOn(ctx, p.Queue.Node(p.home), serves); err != nil {
			return err
		}
	}
	// Through every node, since one may otherwise not know a new binding yet.
	for _, node := range p.Queue.Nodes {
		if err := node.Use(ctx, func(conn *broker.Conn) error { return p.bind(ctx, conn) }); err != nil {
			return err
		}
	}
	return nil
}

func (p *play) bind(ctx context.Context, conn *broker.Conn) error {
	for _, x := range p.setup.Exchanges {
		if err := conn.DeclareExchange(ctx, p.name(x.Name), x.Type, p.resolve(x.Arguments)); err != nil {
			return err
		}
		for _, b := range x.Bindings {
			if err := conn.Bind(ctx, p.name(b.Queue), broker.Address{Exchange: p.name(x.Name), Key: b.Key, Headers: b.Headers}); err != nil {
				return err
			}
		}
	}
	return nil
}

// demolish deletes the topology, once each queue has shown that all its members are well.
func (p *play) demolish(ctx context.Context) error {
	for _, q := range p.queues() {
		if _, _, err := q.AwaitInStep(ctx); err != nil && !errors.Is(err, cluster.ErrNoQueue) {
			return err
		}
		if err := q.Delete(ctx); err != nil {
			return err
		}
	}
	return p.Queue.Nodes[0].Use(ctx, func(conn *broker.Conn) (err error) {
		for _, x := range p.setup.Exchanges {
			err = errors.Join(err, conn.DeleteExchange(ctx, p.name(x.Name)))
		}
		return err
	})
}
