package topology

import (
	"maps"
	"slices"
)

// Entry is one thing to load into a broker.
type Entry struct {
	Ref
	Of         Kind
	Definition Object
}

// LoadOrder lists the sections that Entries has.
var LoadOrder = []Section{VHosts, Exchanges, Policies, Parameters, Queues, Bindings}

// Entries writes the model as definitions again. They are built from what the model
// understands, so they hold no user, no link to another broker, and no unknown argument.
func (m *Model) Entries() map[Section][]Entry {
	entries, used := map[Section][]Entry{}, map[string]bool{}
	add := func(section Section, of Kind, ref Ref, definition Object) {
		definition["vhost"], used[ref.VHost] = ref.VHost, true
		if section != Bindings {
			definition["name"] = ref.Name
		}
		entries[section] = append(entries[section], Entry{ref, of, definition})
	}
	for _, x := range m.Exchanges {
		if x.declaration != nil {
			add(Exchanges, OfExchange, x.Ref, maps.Clone(x.declaration))
		}
	}
	for _, p := range m.Policies {
		if p.Operator {
			add(Parameters, p.Kind(), p.Ref, Object{"component": "operator_policy", "value": p.body()})
		} else {
			add(Policies, p.Kind(), p.Ref, p.body())
		}
	}
	for _, q := range m.Queues {
		add(Queues, OfQueue, q.Ref, Object{"durable": !q.Transient, "auto_delete": q.AutoDelete, "arguments": orEmpty(q.arguments)})
	}
	for _, b := range m.Bindings {
		of := OfQueue
		if b.ToExchange {
			of = OfExchange
		}
		add(Bindings, of, b.Ref, Object{"source": b.Source, "destination": b.Name, "destination_type": of, "routing_key": b.Key, "arguments": orEmpty(b.Arguments)})
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		entries[VHosts] = append(entries[VHosts], Entry{Ref{Name: name}, OfVHost, Object{"name": name, "metadata": Object{"default_queue_type": m.vhosts[name]}}})
	}
	return entries
}

func orEmpty(table Object) Object {
	if table == nil {
		return Object{}
	}
	return table
}

func (p *Policy) body() Object {
	definition := maps.Clone(p.definition)
	if named, isList := definition["ha-params"].([]any); isList { // those are the user's own nodes
		definition["ha-mode"], definition["ha-params"] = "exactly", len(named)
	}
	if len(definition) == 0 { // it had only a plugin's keys, and must still shadow others
		definition["max-length-bytes"] = int64(1) << 60
	}
	body := Object{"pattern": p.pattern.source, "priority": p.priority, "definition": definition}
	if p.applyTo != "" {
		body["apply-to"] = p.applyTo
	}
	return body
}
