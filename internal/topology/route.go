package topology

import (
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// Message is what routing goes by.
type Message struct {
	Key     string
	Headers Object
	// AnyHeaders asks where it may go with headers that are not known.
	AnyHeaders bool
	// AnyKey asks where it may go with any key that Key matches as a topic pattern.
	AnyKey bool
}

// Router routes by a model. It is not safe for concurrent use.
type Router struct {
	queues    map[Ref]*Queue
	exchanges map[Ref]*Exchange
	from      map[Ref][]*Binding
	into      map[end][]*Binding
	tries     map[Ref]*trie
	byHeaders bool
}

// end is what a binding leads to.
type end struct {
	Ref
	exchange bool
}

// NewRouter indexes the model, which must not change afterwards.
func NewRouter(m *Model) *Router {
	r := &Router{
		queues: make(map[Ref]*Queue, len(m.Queues)), exchanges: map[Ref]*Exchange{},
		from: map[Ref][]*Binding{}, into: make(map[end][]*Binding, len(m.Queues)), tries: map[Ref]*trie{},
	}
	for _, q := range m.Queues {
		r.queues[q.Ref] = q
	}
	for _, x := range m.Exchanges {
		r.exchanges[x.Ref] = x
	}
	for _, b := range m.Bindings {
		source, to := Ref{b.VHost, b.Source}, end{b.Ref, b.ToExchange}
		r.from[source], r.into[to] = append(r.from[source], b), append(r.into[to], b)
		r.byHeaders = r.byHeaders || len(b.Arguments) > 0
	}
	return r
}

// Queue is nil if there is none of that name.
func (r *Router) Queue(ref Ref) *Queue { return r.queues[ref] }

// Exchange is nil if there is none of that name, built-in or declared.
func (r *Router) Exchange(ref Ref) *Exchange {
	if x := r.exchanges[ref]; x != nil || builtIn[ref.Name] == "" {
		return x
	}
	return &Exchange{Ref: ref, Type: builtIn[ref.Name], Internal: strings.HasPrefix(ref.Name, "amq.rabbitmq.")}
}

// From lists the bindings of an exchange.
func (r *Router) From(exchange Ref) []*Binding { return r.from[exchange] }

// IntoQueue lists the bindings that lead to a queue.
func (r *Router) IntoQueue(queue Ref) []*Binding { return r.into[end{queue, false}] }

// IntoExchange lists the bindings that lead to an exchange.
func (r *Router) IntoExchange(exchange Ref) []*Binding { return r.into[end{exchange, true}] }

// Route yields the queues that a message reaches, some of them more than once.
func (r *Router) Route(exchange Ref, m Message) iter.Seq[*Queue] {
	return func(yield func(*Queue) bool) {
		if exchange.Name == "" {
			if q := r.queues[Ref{exchange.VHost, m.Key}]; q != nil {
				yield(q)
			}
			return
		}
		seen, pending := map[string]bool{exchange.Name: true}, []string{exchange.Name}
		visit := func(name string) {
			if !seen[name] {
				seen[name], pending = true, append(pending, name)
			}
		}
		for ; len(pending) > 0; pending = pending[1:] {
			// Reached through another exchange, the default one has no bindings.
			if x := r.Exchange(Ref{exchange.VHost, pending[0]}); x != nil && !r.pass(x, m, visit, yield) {
				return
			}
		}
	}
}

// ReadsHeaders is false if no message's headers make a difference to its route.
func (r *Router) ReadsHeaders() bool { return r.byHeaders }

// Names lists the queues that a message reaches, each once.
func (r *Router) Names(exchange Ref, m Message) []string {
	names := []string{}
	for q := range r.Route(exchange, m) {
		names = append(names, q.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pass takes a message through one exchange. It is false once yield wants no more.
func (r *Router) pass(x *Exchange, m Message, visit func(exchange string), yield func(*Queue) bool) bool {
	matched := false
	for b := range r.matching(x, m) {
		if matched = true; b.ToExchange {
			visit(b.Name)
		} else if q := r.queues[b.Ref]; q != nil && !yield(q) {
			return false
		}
	}
	unsure := !x.Type.Known() || x.Type == Headers && m.AnyHeaders || x.Type != Fanout && m.AnyKey
	if x.Alternate != nil && (!matched || unsure) {
		visit(*x.Alternate)
	}
	return true
}

func (r *Router) matching(x *Exchange, m Message) iter.Seq[*Binding] {
	if x.Type == Direct || x.Type == Topic {
		if r.tries[x.Ref] == nil {
			r.tries[x.Ref] = newTrie(r.from[x.Ref], x.Type == Topic)
		}
		return r.tries[x.Ref].matching(m.Key, m.AnyKey)
	}
	return func(yield func(*Binding) bool) {
		for _, b := range r.from[x.Ref] {
			if (x.Type != Headers || m.AnyHeaders || headersMatch(b.Arguments, m.Headers)) && !yield(b) {
				return
			}
		}
	}
}

func headersMatch(wanted, headers Object) bool {
	mode, withX := strings.CutSuffix(textOf(wanted, "x-match"), "-with-x")
	for key, value := range wanted {
		if key == "x-match" || strings.HasPrefix(key, "x-") && !withX {
			continue
		}
		if equal := sameValue(value, headers[key]); equal == (mode == "any") {
			return equal
		}
	}
	return mode != "any"
}

// sameValue takes 1 and 1.0 for the same number, as the broker does.
func sameValue(a, b any) bool {
	x, xIsNumber := a.(json.Number)
	y, yIsNumber := b.(json.Number)
	if xIsNumber && yIsNumber && (integer(a) == nil || integer(b) == nil) {
		first, _ := x.Float64()
		second, _ := y.Float64()
		return first == second
	}
	return reflect.DeepEqual(a, b)
}

// Example is a message that the binding matches, if any does.
func (r *Router) Example(b *Binding) Message {
	source := r.Exchange(Ref{b.VHost, b.Source})
	if source != nil && source.Type == Headers {
		return Message{Key: b.Key, Headers: b.Arguments}
	}
	words := wordsOf(b.Key)
	for i, word := range words {
		if (word == "*" || word == "#") && source != nil && source.Type == Topic {
			words[i] = "any"
		}
	}
	return Message{Key: strings.Join(words, ".")}
}
