package topology

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

const (
	defaultGroupSize     = 3
	defaultDeliveryLimit = 20
)

func (b *builder) addQueue(item Object) {
	ref, err := b.refOf(item, "name")
	if err == nil && strings.HasPrefix(ref.Name, "amq.") {
		b.remark(Ignored, OfQueue, ref, reserved)
		return
	}
	q := &Queue{Ref: ref, Transient: item["durable"] == false, AutoDelete: item["auto_delete"] == true}
	if err == nil {
		q.arguments, err = tableOf(item, "arguments")
	}
	if err = cmp.Or(err, b.vetFlags(item), b.chooseType(q)); err == nil {
		err = b.vetArguments(q)
	}
	if err != nil {
		b.refuse(OfQueue, ref, err)
		return
	}
	if first := b.queues[ref]; first != nil {
		if !reflect.DeepEqual(first, q) {
			b.remark(Ambiguous, OfQueue, ref, twice)
		}
		return
	}
	switch written := QueueType(textOf(item, "type")); {
	case written == Classic && q.Type != Classic:
		b.remark(Ambiguous, OfQueue, ref, "it was a classic queue when it was exported, and an import would make it a %s one", q.Type)
	case written != q.Type && (written == Quorum || written == Stream):
		b.remark(Ignored, OfQueue, ref, `an import ignores "type", so this is a %s queue; the argument x-queue-type would make it %s`, q.Type, written)
	}
	b.queues[ref], b.Queues = q, append(b.Queues, q)
}

func (b *builder) vetFlags(item Object) error {
	if item["name"] == "" {
		return errors.New("its name is empty")
	}
	for _, name := range []string{"durable", "auto_delete"} {
		value, given := item[name]
		if !given && b.needsQueueFlags {
			return fmt.Errorf("%q is missing, and has no default before 3.11", name)
		}
		if given {
			if err := boolean.vet(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

var queueTypes = oneOf(string(Classic), string(Quorum), string(Stream))

func (b *builder) chooseType(q *Queue) error {
	asked, given := q.arguments["x-queue-type"]
	plain := !q.Transient && !q.AutoDelete
	switch {
	case !given && !plain:
		q.Type = Classic
	case !given, asked == "undefined" && b.hasDefaultLimit, asked == "" && b.refusesDeprecated:
		q.Type = b.vhosts[q.VHost]
	case !queueTypes.accepts(asked):
		return queueTypes.vet("x-queue-type", asked)
	default:
		q.Type = QueueType(textOf(q.arguments, "x-queue-type"))
	}
	switch {
	case q.Type != Classic && !plain:
		return fmt.Errorf("a %s queue must be durable, and not auto-delete; an import leaves it out with no error", q.Type)
	case b.refusesDeprecated && q.arguments["x-queue-master-locator"] != nil && q.Type == Classic:
		return errors.New("from 4.3, x-queue-master-locator is not permitted; an import leaves the queue out with no error")
	}
	return nil
}

func (b *builder) vetArguments(q *Queue) error {
	var ignored []string
	for _, name := range sortedKeys(q.arguments) {
		value, checks := q.arguments[name], b.arguments[name]
		check, taken := checks[q.Type]
		switch {
		case name == "x-queue-type" || checks == nil && b.unchecked[name]:
		case checks == nil:
			ignored = append(ignored, "the argument "+clip(name)+" means nothing to the broker")
			delete(q.arguments, name) // its value is anybody's, and may be a secret
		case !taken:
			return fmt.Errorf("a %s queue does not take %s", q.Type, name)
		case !check.accepts(value):
			return check.vet(name, value)
		case b.inert[name]:
			ignored = append(ignored, "the argument "+name+" no longer does anything")
		case name == "x-delivery-limit" && integer(value) == nil:
			ignored = append(ignored, "x-delivery-limit is no whole number, and so is never reached")
		}
	}
	if q.arguments["x-dead-letter-routing-key"] != nil && q.arguments["x-dead-letter-exchange"] == nil {
		return errors.New("it has x-dead-letter-routing-key, and no x-dead-letter-exchange")
	}
	for _, text := range ignored {
		b.remark(Ignored, OfQueue, q.Ref, "%s", text)
	}
	return nil
}

// sources are the two places that a queue's settings come from. Each may be nil.
type sources struct{ arguments, policy Object }

// argumentFirst takes the name of the argument. The policy's key is that without its x-.
func (s sources) argumentFirst(name string) any {
	if value := s.arguments[name]; value != nil {
		return value
	}
	return s.policy[name[2:]]
}

func (s sources) policyFirst(name string) any {
	if value := s.policy[name[2:]]; value != nil {
		return value
	}
	return s.arguments[name]
}

func (s sources) stricter(name string) *int64 {
	return integer(stricter(s.arguments[name], s.policy[name[2:]]))
}

// stricter is the smaller of two limits, of which a negative one is none.
func stricter(a, b any) any {
	x, y := integer(a), integer(b)
	if x == nil || y != nil && *y >= 0 && (*y < *x || *x < 0) {
		return b
	}
	return a
}

// settle works out the settings that are in force, given the policies' merged definition.
func (b *builder) settle(q *Queue, policy Object) {
	from := sources{q.arguments, policy}
	if q.Type == Stream { // its limits are retention, which it applies by whole segments
		q.Members = int(min(*cmp.Or(integer(from.policyFirst("x-initial-cluster-size")), new(int64(b.nodes))), maxName))
		return
	}
	q.TTL, q.Expires = from.stricter("x-message-ttl"), from.stricter("x-expires")
	q.MaxLength, q.MaxBytes = from.stricter("x-max-length"), from.stricter("x-max-length-bytes")
	if exchange, ok := from.argumentFirst("x-dead-letter-exchange").(string); ok {
		q.DeadLetter = &DeadLetter{Exchange: clip(exchange)}
		if key, ok := from.argumentFirst("x-dead-letter-routing-key").(string); ok {
			q.DeadLetter.Key = new(clip(key))
		}
	}
	overflow, _ := from.argumentFirst("x-overflow").(string)
	if q.Type == Quorum {
		overflow = b.settleQuorum(q, from)
	} else {
		b.settleMirrors(q, policy)
	}
	if q.MaxLength != nil || q.MaxBytes != nil {
		q.Overflow = cmp.Or(Overflow(overflow), DropHead)
	}
}

func (b *builder) settleQuorum(q *Queue, from sources) (overflow string) {
	q.Members = defaultGroupSize
	if asked := integer(q.arguments["x-quorum-initial-group-size"]); asked != nil {
		q.Members = int(min(*asked, maxName))
	}
	if b.policySetsExpiry {
		q.Expires = integer(from.policyFirst("x-expires"))
	}
	switch q.DeliveryLimit = from.stricter("x-delivery-limit"); {
	case q.DeliveryLimit != nil && *q.DeliveryLimit < 0 && b.hasDefaultLimit:
		q.DeliveryLimit = nil
	case q.DeliveryLimit == nil && b.hasDefaultLimit && (q.arguments["x-delivery-limit"] == nil || b.refusesDeprecated):
		q.DeliveryLimit = new(int64(defaultDeliveryLimit))
	}
	if overflow, _ = from.policyFirst("x-overflow").(string); Overflow(overflow) == RejectPublishDLX {
		b.remark(Ignored, OfQueue, q.Ref, "a quorum queue takes the overflow reject-publish-dlx for drop-head")
		overflow = string(DropHead)
	}
	switch {
	case from.argumentFirst("x-dead-letter-strategy") != "at-least-once":
	case q.DeadLetter == nil:
		b.remark(Ignored, OfQueue, q.Ref, "the dead-letter strategy at-least-once does nothing without a dead-letter exchange")
	case Overflow(overflow) != RejectPublish:
		b.remark(Ignored, OfQueue, q.Ref, "the dead-letter strategy at-least-once does nothing without the overflow reject-publish")
	default:
		q.DeadLetter.AtLeastOnce = true
	}
	return overflow
}

func (b *builder) settleMirrors(q *Queue, policy Object) {
	if q.Members = 1; policy["ha-mode"] == nil {
		return
	}
	q.Type, q.Members, q.SyncsMirrors = Mirrored, b.nodes, policy["ha-sync-mode"] == "automatic"
	if named, isList := policy["ha-params"].([]any); isList {
		q.Members = len(named)
	} else if exactly := integer(policy["ha-params"]); exactly != nil {
		q.Members = int(min(*exactly, maxName))
	}
}
