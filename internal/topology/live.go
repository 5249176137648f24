package topology

import (
	"maps"
	"reflect"
	"slices"
)

// Live is a topology that clients change as they go. It is not safe for concurrent use.
type Live struct {
	model  Model
	target Target
	// setting holds the vhosts and policies that a new queue or exchange comes under.
	setting map[Section][]Object
	router  *Router
}

// NewLive starts from what was loaded.
func NewLive(loaded *Model, target Target) *Live {
	l := &Live{target: target, setting: map[Section][]Object{}}
	l.model.Add(&Model{Queues: loaded.Queues, Exchanges: loaded.Exchanges})
	entries := loaded.Entries()
	for _, section := range []Section{VHosts, Policies, Parameters} {
		for _, entry := range entries[section] {
			l.setting[section] = append(l.setting[section], entry.Definition)
		}
	}
	routes := NewRouter(loaded)
	l.model.Bindings = slices.DeleteFunc(slices.Clone(loaded.Bindings), func(b *Binding) bool { return !routes.knowsSourceOf(b) })
	return l
}

// knowsSourceOf is false for a plugin's exchange, of which nobody can say that it will route by the binding.
func (r *Router) knowsSourceOf(b *Binding) bool {
	x := r.Exchange(Ref{b.VHost, b.Source})
	return x != nil && x.Type.Known()
}

// Router routes by the topology as it is now. It is another one after each change.
func (l *Live) Router() *Router {
	if l.router == nil {
		l.router = NewRouter(&l.model)
	}
	return l.router
}

// Queues lists those that there are now.
func (l *Live) Queues() []*Queue { return slices.Clone(l.model.Queues) }

// alone models one declaration under the policies.
func (l *Live) alone(section Section, ref Ref, item Object) *Model {
	item["vhost"], item["name"], item["durable"], item["auto_delete"] = ref.VHost, ref.Name, true, false
	lists := maps.Clone(l.setting)
	lists[section] = []Object{item}
	return Build([]File{{lists: lists}}, l.target)
}

// DeclareQueue takes a queue that the broker has accepted, of which asked has the name and the flags.
// It returns the queue with the settings in force, or nil if it was there already.
func (l *Live) DeclareQueue(asked Queue, arguments Object) *Queue {
	if l.Router().Queue(asked.Ref) != nil {
		return nil
	}
	if asked.Transient || asked.Temporary() {
		arguments["x-queue-type"] = string(Classic)
	}
	q := &Queue{Ref: asked.Ref, Type: Classic, Members: 1} // for a name that only the broker can give
	if built := l.alone(Queues, asked.Ref, Object{"arguments": arguments}).Queues; len(built) == 1 {
		q = built[0]
	}
	q.Transient, q.AutoDelete, q.Exclusive = asked.Transient, asked.AutoDelete, asked.Exclusive
	l.model.Queues, l.router = append(l.model.Queues, q), nil
	return q
}

// DeclareExchange is DeclareQueue for an exchange.
func (l *Live) DeclareExchange(asked Exchange, arguments Object) *Exchange {
	if l.Router().Exchange(asked.Ref) != nil {
		return nil
	}
	if built := l.alone(Exchanges, asked.Ref, Object{"type": string(asked.Type), "arguments": arguments}).Exchanges; len(built) == 1 {
		asked.Alternate = built[0].Alternate
	}
	l.model.Exchanges, l.router = append(l.model.Exchanges, &asked), nil
	return &asked
}

// Bind is false if nothing changes.
func (l *Live) Bind(b *Binding) bool {
	if !l.Router().knowsSourceOf(b) || slices.ContainsFunc(l.router.into[end{b.Ref, b.ToExchange}], b.same) {
		return false
	}
	l.model.Bindings, l.router = append(l.model.Bindings, b), nil
	return true
}

// Unbind removes a binding.
func (l *Live) Unbind(b *Binding) { l.unbind(b.same) }

// DeleteQueue removes a queue with its bindings.
func (l *Live) DeleteQueue(ref Ref) {
	l.model.Queues = slices.DeleteFunc(l.model.Queues, func(q *Queue) bool { return q.Ref == ref })
	l.unbind(func(b *Binding) bool { return !b.ToExchange && b.Ref == ref })
}

// DeleteExchange removes an exchange with the bindings from it and to it.
func (l *Live) DeleteExchange(ref Ref) {
	l.model.Exchanges = slices.DeleteFunc(l.model.Exchanges, func(x *Exchange) bool { return x.Ref == ref })
	l.unbind(func(b *Binding) bool { return b.ToExchange && b.Ref == ref || (Ref{b.VHost, b.Source}) == ref })
}

func (l *Live) unbind(goes func(*Binding) bool) {
	l.model.Bindings, l.router = slices.DeleteFunc(l.model.Bindings, goes), nil
}

func (b *Binding) same(other *Binding) bool {
	return b.Ref == other.Ref && b.ToExchange == other.ToExchange && b.Source == other.Source && b.Key == other.Key &&
		reflect.DeepEqual(orEmpty(b.Arguments), orEmpty(other.Arguments))
}
