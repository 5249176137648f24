package topology

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// builtIn are the exchanges that every vhost has.
var builtIn = map[string]ExchangeType{
	"": Direct, "amq.direct": Direct, "amq.fanout": Fanout, "amq.topic": Topic, "amq.headers": Headers, "amq.match": Headers,
	"amq.rabbitmq.trace": Topic, "amq.rabbitmq.log": Topic, "amq.rabbitmq.event": Topic,
}

const (
	reserved = "an import skips names that begin with amq."
	twice    = "it is declared twice, in different ways, and only one counts; exports of single vhosts need a run each"
)

func (b *builder) addExchange(item Object) {
	ref, err := b.refOf(item, "name")
	x := &Exchange{Ref: ref, Type: ExchangeType(textOf(item, "type")), Transient: item["durable"] == false, Internal: item["internal"] == true || item["internal"] == "true"}
	table, tableErr := tableOf(item, "arguments")
	switch {
	case err == nil && b.exchanges[ref] != nil && b.exchanges[ref].Type != x.Type:
		b.remark(Ambiguous, OfExchange, ref, twice)
		return
	case err == nil && (builtIn[ref.Name] != "" || b.exchanges[ref] != nil):
		return
	case err == nil && strings.HasPrefix(ref.Name, "amq."):
		b.remark(Ignored, OfExchange, ref, reserved)
		return
	case err != nil || tableErr != nil:
		b.refuse(OfExchange, ref, cmp.Or(err, tableErr))
		return
	case !x.Type.Known() && (!strings.HasPrefix(string(x.Type), "x-") || len(x.Type) > maxName):
		b.refuse(OfExchange, ref, fmt.Errorf("%.60q is no type of exchange", x.Type))
		return
	case !boolean.accepts(item["durable"]) && !b.atLeast("4.2"): // Khepri stores whatever it is given
		b.refuse(OfExchange, ref, boolean.vet("durable", item["durable"]))
		return
	case !x.Type.Known():
		b.remark(NeedsPlugin, OfExchange, ref, "the type %s is not modelled, and may need a plugin; any of its bindings is taken to match", x.Type)
	}
	x.declaration = Object{"type": x.Type, "durable": item["durable"] != false, "auto_delete": item["auto_delete"] == true, "internal": x.Internal}
	for _, name := range sortedKeys(table) {
		if alternate, isText := table[name].(string); name == "alternate-exchange" && isText {
			x.Alternate, x.declaration["arguments"] = new(clip(alternate)), Object{name: alternate}
		} else if x.Type.Known() {
			b.remark(Ignored, OfExchange, ref, "the argument %s means nothing to the broker", clip(name))
		}
	}
	b.exchanges[ref], b.Exchanges = x, append(b.Exchanges, x)
}

func (b *builder) exchangeType(ref Ref) ExchangeType {
	if x := b.exchanges[ref]; x != nil {
		return x.Type
	}
	return builtIn[ref.Name]
}

func (b *builder) addBinding(item Object) {
	ref, err := b.refOf(item, "destination")
	source, sourceErr := b.refOf(item, "source")
	table, tableErr := tableOf(item, "arguments")
	binding := &Binding{Ref: ref, ToExchange: item["destination_type"] == "exchange", Source: source.Name, Key: textOf(item, "routing_key"), Arguments: table}
	kind, exists, sourceType := OfQueue, b.queues[ref] != nil, b.exchangeType(source)
	if binding.ToExchange {
		kind, exists = OfExchange, b.exchangeType(ref) != ""
	}
	switch err := cmp.Or(err, sourceErr, tableErr, b.vetBinding(item, binding, sourceType)); {
	case err != nil:
		b.remark(Refused, kind, ref, "its binding from %s: %s", clip(source.Name), err)
	case b.refused[Remark{Ref: ref, Of: kind}] || b.refused[Remark{Ref: source, Of: OfExchange}]:
	case !exists:
		b.remark(Dangling, kind, ref, "it is bound to %s with the key %q, and does not exist", source.Name, binding.Key)
	case sourceType == "":
		b.remark(Dangling, kind, ref, "it is bound to the exchange %s, which does not exist", source.Name)
	case source.Name == "":
		if binding.Key != ref.Name {
			b.remark(Ignored, kind, ref, "its binding to the default exchange does nothing")
		}
	case item["routing_key"] == nil && sourceType == Direct:
		b.remark(Ignored, kind, ref, "its binding to %s has no routing_key, and so matches nothing", source.Name)
	default:
		if source.Name == "amq.rabbitmq.event" || source.Name == "amq.rabbitmq.log" {
			b.remark(NeedsPlugin, kind, ref, "it is bound to %s, which is there only with a plugin or a setting", source.Name)
			return
		}
		if sourceType != Headers {
			binding.Arguments = nil // no other type that is modelled looks at them
		}
		b.Bindings = append(b.Bindings, binding)
	}
}

var (
	destinations = oneOf("queue", "exchange")
	matchModes   = oneOf("all", "any", "all-with-x", "any-with-x")
)

func (b *builder) vetBinding(item Object, binding *Binding, from ExchangeType) error {
	const mostHashes = 2
	if err := destinations.vet("destination_type", item["destination_type"]); err != nil {
		return err
	}
	if key := item["routing_key"]; key != nil || from == Topic {
		if err := text.vet("routing_key", key); err != nil {
			return err
		}
	}
	switch match := binding.Arguments["x-match"]; {
	case len(binding.Key) > maxName:
		return fmt.Errorf("its key is longer than the %d bytes that a client can send", maxName)
	case from == Headers && match != nil && !matchModes.accepts(match):
		return errors.New("its x-match must be " + matchModes.wants)
	case from == Topic && b.refusesDeprecated && strings.Count("."+strings.ReplaceAll(binding.Key, ".", "..")+".", ".#.") > mostHashes:
		return fmt.Errorf("its key has more than %d # wildcards", mostHashes)
	}
	return nil
}
