package topology

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (b *builder) addPolicy(item Object) { b.declarePolicy(item, item, false) }

// declarePolicy replaces any policy of the same name. An operator policy has its name in item, and the rest in body.
func (b *builder) declarePolicy(item, body Object, operator bool) {
	ref, err := b.refOf(item, "name")
	p := &Policy{Ref: ref, Operator: operator}
	if body == nil {
		err = errors.New(`its "value" is no object`)
	}
	if err == nil {
		err = b.readPolicy(p, body)
	}
	switch {
	case errors.Is(err, errForeignPattern):
		b.remark(Undecided, p.Kind(), ref, "%s", err)
	case err != nil:
		b.refuse(p.Kind(), ref, err)
	default:
		b.Policies = append(b.Policies, p)
	}
}

func (b *builder) readPolicy(p *Policy, body Object) (err error) {
	if priority, given := body["priority"]; given || p.Operator {
		if err := isA[json.Number]("a number, with no quotes").vet("priority", priority); err != nil {
			return err
		}
		number, _ := priority.(json.Number)
		p.priority, _ = number.Float64() // one that is out of range comes back as the nearest
	}
	scopes := []string{"all", "queues", "exchanges"}
	if b.atLeast("3.12") {
		scopes = append(scopes, "classic_queues", "quorum_queues", "streams")
	}
	if scope, given := body["apply-to"]; given {
		if err := oneOf(scopes...).vet("apply-to", scope); err != nil {
			return err
		}
	}
	if err := cmp.Or(text.vet("pattern", body["pattern"]), b.readDefinition(p, body)); err != nil {
		return err
	}
	switch p.applyTo = textOf(body, "apply-to"); {
	case p.applyTo == "" && p.Operator:
		b.remark(Ignored, p.Kind(), p.Ref, `an operator policy that is imported with no "apply-to" applies to nothing`)
	case p.applyTo == "":
		p.applyTo = "all"
	}
	p.pattern, err = compile(textOf(body, "pattern"))
	return err
}

func (b *builder) readDefinition(p *Policy, body Object) (err error) {
	if p.definition, err = tableOf(body, "definition"); err != nil || len(p.definition) == 0 {
		return cmp.Or(err, errors.New("its definition is empty"))
	}
	p.unsupported = map[QueueType]string{}
	for _, name := range sortedKeys(p.definition) {
		key, known := b.policyKey(name, p.Operator)
		switch {
		case slices.Contains(pluginKeys, name) && !p.Operator:
			b.remark(NeedsPlugin, p.Kind(), p.Ref, "the key %s needs a plugin, and is not modelled", name)
			delete(p.definition, name)
			continue
		case !known && strings.HasPrefix(name, "ha-") && !b.in(mirroring):
			return fmt.Errorf("%s mirrors classic queues, which 4.0 removed", clip(name))
		case !known:
			return fmt.Errorf("this series allows no key %s in such a policy", clip(name))
		case !key.check.accepts(p.definition[name]):
			return key.check.vet(name, p.definition[name])
		case b.inert["x-"+name]:
			b.remark(Ignored, p.Kind(), p.Ref, "the key %s no longer does anything", name)
		}
		for _, kind := range declarable {
			if !b.picks(kind, key.classic, key.quorum, key.stream) {
				p.unsupported[kind] = cmp.Or(p.unsupported[kind], name)
			}
		}
	}
	return vetMirroring(p.definition)
}

func vetMirroring(definition Object) error {
	params := definition["ha-params"]
	switch definition["ha-mode"] {
	case "exactly":
		return whole(1, noMaximum).vet("ha-params", params)
	case "nodes":
		if names, _ := params.([]any); len(names) == 0 {
			return errors.New("ha-params must be a list of nodes")
		}
	case "all":
		if params != nil {
			return errors.New("ha-mode all takes no ha-params")
		}
	default:
		if slices.ContainsFunc(sortedKeys(definition), func(key string) bool { return strings.HasPrefix(key, "ha-") }) {
			return errors.New("it has ha- keys, and no ha-mode")
		}
	}
	return nil
}

var scopeOf = map[QueueType]string{Classic: "classic_queues", Quorum: "quorum_queues", Stream: "streams"}

// candidate is a queue or an exchange, as policies see it.
type candidate struct {
	Ref
	// kind is empty for an exchange.
	kind QueueType
	// bytes is the name as a pattern sees it.
	bytes string
}

func (c candidate) of() Kind {
	if c.kind == "" {
		return OfExchange
	}
	return OfQueue
}

// rivals are the policies of one kind in one vhost, the highest priority first.
type rivals []*Policy

func (b *builder) applyPolicies() {
	type arena struct {
		vhost    string
		operator bool
	}
	arenas, latest := map[arena]rivals{}, map[Remark]*Policy{}
	for _, p := range b.Policies {
		latest[Remark{Ref: p.Ref, Of: p.Kind()}] = p
	}
	b.Policies = slices.DeleteFunc(b.Policies, func(p *Policy) bool { return latest[Remark{Ref: p.Ref, Of: p.Kind()}] != p })
	for _, p := range slices.SortedStableFunc(slices.Values(b.Policies), func(p, q *Policy) int { return cmp.Compare(q.priority, p.priority) }) {
		arenas[arena{p.VHost, p.Operator}] = append(arenas[arena{p.VHost, p.Operator}], p)
	}
	for _, q := range b.Queues {
		c := candidate{q.Ref, q.Type, bytewise(q.Name)}
		policy, operator := b.elect(arenas[arena{q.VHost, false}], c), b.elect(arenas[arena{q.VHost, true}], c)
		q.Policy, q.OperatorPolicy = policy.Name, operator.Name
		b.settle(q, merge(policy.definition, operator.definition))
	}
	for _, vhost := range slices.Sorted(maps.Keys(b.vhosts)) {
		for _, name := range []string{"amq.direct", "amq.fanout", "amq.topic", "amq.headers", "amq.match"} {
			if arenas[arena{vhost, false}] != nil { // a policy can give one an alternate
				b.Exchanges = append(b.Exchanges, &Exchange{Ref: Ref{vhost, name}, Type: builtIn[name]})
			}
		}
	}
	for _, x := range b.Exchanges {
		policy := b.elect(arenas[arena{x.VHost, false}], candidate{x.Ref, "", bytewise(x.Name)})
		if alternate, ok := policy.definition["alternate-exchange"].(string); ok && x.Alternate == nil {
			x.Alternate = new(clip(alternate))
		}
	}
	b.Exchanges = slices.DeleteFunc(b.Exchanges, func(x *Exchange) bool { return builtIn[x.Name] != "" && x.Alternate == nil })
}

var noPolicy = &Policy{}

// elect returns the one policy that wins, and notes how the others fared.
func (b *builder) elect(policies rivals, c candidate) *Policy {
	winner := noPolicy
	for _, p := range policies {
		tied := winner != noPolicy && p.priority == winner.priority
		// Most policies need not be tried once one has won, which keeps a large file quick.
		if winner != noPolicy && !tied && (p.Applies > 0 || p.ShadowedBy != "") || !p.covers(c) || !b.matches(p, c) {
			continue
		}
		switch key := p.unsupported[c.kind]; {
		case key != "":
			if winner == noPolicy && !p.passedOver {
				p.passedOver = true
				b.remark(Ignored, c.of(), c.Ref, "the whole %s %s passes over this and any other %s queue, since they do not support its key %s", p.Kind(), p.Name, c.kind, key)
			}
		case winner == noPolicy:
			winner = p
			if p.saysAnythingTo(c) {
				p.Applies++
			}
		case tied && (p.saysAnythingTo(c) || winner.saysAnythingTo(c)):
			trouble := Tied
			if p.decidesSurvival() || winner.decidesSurvival() {
				trouble = Ambiguous
			}
			b.remark(trouble, c.of(), c.Ref, "%s and %s match it with the same priority, so either may win; %s was taken", winner.Name, p.Name, winner.Name)
			fallthrough
		default:
			if p.saysAnythingTo(c) {
				p.ShadowedBy = winner.Name
			}
		}
	}
	return winner
}

// decidesSurvival is true if an audit's errors can depend on whether the policy is in force.
func (p *Policy) decidesSurvival() bool {
	return slices.ContainsFunc([]string{"ha-mode", "initial-cluster-size", "dead-letter-exchange", "dead-letter-routing-key", "alternate-exchange"},
		func(key string) bool { return p.definition[key] != nil })
}

func (p *Policy) covers(c candidate) bool {
	if c.kind == "" {
		return p.applyTo == "all" || p.applyTo == "exchanges"
	}
	return p.applyTo == "all" || p.applyTo == "queues" || p.applyTo == scopeOf[c.kind]
}

// saysAnythingTo is false where a policy has only keys for queues and meets an exchange, or the reverse. A plugin's keys may be for either.
func (p *Policy) saysAnythingTo(c candidate) bool {
	forExchanges := p.definition["alternate-exchange"] != nil
	if c.kind == "" {
		return forExchanges || len(p.definition) == 0
	}
	return !forExchanges || len(p.definition) > 1
}

func (b *builder) matches(p *Policy, c candidate) bool {
	matched, err := p.pattern.matches(c.bytes, &b.patience)
	if err == nil && p.pattern.dependsOnErlang(c.bytes, matched, &b.patience) {
		b.remark(Undecided, c.of(), c.Ref, "whether %s matches its name depends on the broker's Erlang release, as to what is a letter", p.Name)
	}
	if p.pattern.givenUp && !p.givenUp {
		p.givenUp = true
		b.remark(Undecided, p.Kind(), p.Ref, "its pattern takes too long, and was given up on at %s", c.Name)
	}
	return matched
}

// merge lets an operator policy tighten the limits of a policy, and overrule the rest.
func merge(policy, operator Object) Object {
	if operator == nil {
		return policy
	}
	merged := Object{}
	maps.Copy(merged, policy)
	for key, value := range operator {
		if integer(value) != nil && key != "queue-version" && key != "ha-params" {
			value = stricter(merged[key], value)
		}
		merged[key] = value
	}
	return merged
}
