package topology

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
)

// This file holds what each series accepts. It follows RabbitMQ's source, and a test compares it with real brokers.

// series is a version such as 4.3 or 4.3.6.
type series string

func (s series) atLeast(other series) bool {
	return semver.Compare("v"+string(s), "v"+string(other)) >= 0
}

// span is the series from one to just before another. Either end may be open.
type span struct{ from, before series }

func (s series) in(when span) bool {
	return (when.from == "" || s.atLeast(when.from)) && (when.before == "" || !s.atLeast(when.before))
}

var (
	always    = span{}
	never     = span{before: "0.1"}
	mirroring = span{before: "4.0"}
)

func since(s series) span { return span{from: s} }

// check accepts a value, and says in words what it wants.
type check struct {
	wants   string
	accepts func(value any) bool
}

const (
	noMaximum = int64(1<<63 - 1)
	tenYears  = 315_360_000_000
)

func whole(least, most int64) check {
	wants := "a whole number from " + strconv.FormatInt(least, 10)
	if most != noMaximum {
		wants += " to " + strconv.FormatInt(most, 10)
	}
	return check{wants + ", with no quotes", func(value any) bool {
		n := integer(value)
		return n != nil && least <= *n && *n <= most
	}}
}

func oneOf(words ...string) check {
	return check{"one of " + strings.Join(words, ", "), func(value any) bool {
		word, _ := value.(string)
		return slices.Contains(words, word)
	}}
}

func isA[T any](wants string) check {
	return check{wants, func(value any) bool {
		_, ok := value.(T)
		return ok
	}}
}

// integer is nil for anything but a whole number.
func integer(value any) *int64 {
	number, _ := value.(json.Number)
	if n, err := strconv.ParseInt(string(number), 10, 64); number != "" && err == nil {
		return &n
	}
	return nil
}

var agePattern = regexp.MustCompile(`^0*[1-9][0-9]*[YMDhms]$`)

var (
	anything   = check{"", func(any) bool { return true }}
	text       = isA[string]("a string")
	boolean    = isA[bool]("true or false, with no quotes")
	count      = whole(0, noMaximum)
	overflows  = oneOf(string(DropHead), string(RejectPublish), string(RejectPublishDLX))
	strategies = oneOf("at-most-once", "at-least-once")
	locators   = oneOf("client-local", "balanced", "random", "least-leaders")
	modes      = oneOf("default", "lazy")
	age        = check{"an age such as 7D", func(value any) bool {
		word, _ := value.(string)
		return agePattern.MatchString(word)
	}}
)

// argument is a queue argument, and when each type of queue takes it. One that only another type takes is refused.
type argument struct {
	name                    string
	check                   check
	classic, quorum, stream span
}

var arguments = []argument{
	{"x-expires", whole(1, tenYears), always, always, never},
	{"x-message-ttl", whole(0, tenYears), always, always, never},
	{"x-dead-letter-exchange", text, always, always, never},
	{"x-dead-letter-routing-key", text, always, always, never},
	{"x-dead-letter-strategy", strategies, never, always, never},
	{"x-max-length", count, always, always, never},
	{"x-max-length-bytes", count, always, always, always},
	{"x-max-in-memory-length", count, never, always, never},
	{"x-max-in-memory-bytes", count, never, always, never},
	{"x-max-priority", whole(0, 255), always, never, never},
	{"x-overflow", overflows, always, always, never},
	{"x-queue-mode", modes, span{before: "4.3"}, never, never},
	{"x-queue-mode", anything, since("4.3"), never, never},
	{"x-queue-version", whole(1, 2), span{before: "4.3"}, never, never},
	{"x-queue-version", whole(2, 2), since("4.3"), never, never},
	{"x-single-active-consumer", boolean, always, always, never},
	{"x-queue-master-locator", anything, always, never, never},
	{"x-queue-leader-locator", locators, since("4.0"), always, always},
	{"x-quorum-initial-group-size", whole(1, noMaximum), never, always, never},
	{"x-delivery-limit", anything, never, always, never},
	{"x-consumer-timeout", count, never, since("4.3"), never},
	{"x-consumer-disconnected-timeout", count, never, since("4.3"), never},
	{"x-delayed-retry-type", anything, never, since("4.3"), never},
	{"x-delayed-retry-min", anything, never, since("4.3"), never},
	{"x-delayed-retry-max", anything, never, since("4.3"), never},
	{"x-max-age", age, never, never, always},
	{"x-stream-max-segment-size-bytes", whole(0, 3_000_000_000), never, never, always},
	{"x-stream-filter-size-bytes", whole(16, 255), never, never, since("4.2")},
	{"x-initial-cluster-size", whole(1, noMaximum), never, never, always},
}

// unchecked are arguments that work from some series on, though no type of queue lists them yet.
var unchecked = map[string]span{"x-consumer-timeout": since("3.12"), "x-stream-filter-size-bytes": since("3.13"), "x-quorum-target-group-size": since("3.13")}

// inert are arguments, and without their x- policy keys, that are accepted and do nothing.
var inert = map[string]span{"x-max-in-memory-length": always, "x-max-in-memory-bytes": always, "x-queue-mode": since("3.12")}

// policyKey is a key of a policy's definition. One key that a type of queue does not support makes the whole policy pass that type over.
type policyKey struct {
	name                    string
	check                   check
	when, inOperatorPolicy  span
	classic, quorum, stream span
}

var (
	promotions          = oneOf("always", "when-synced")
	mirroringByOperator = span{"3.11", "4.0"}
)

var policyKeys = []policyKey{
	{"alternate-exchange", text, always, never, always, always, always},
	{"dead-letter-exchange", text, always, never, always, always, never},
	{"dead-letter-routing-key", text, always, never, always, always, never},
	{"dead-letter-strategy", strategies, always, never, never, always, never},
	{"message-ttl", count, always, always, always, always, never},
	{"expires", whole(1, noMaximum), always, always, always, always, never},
	{"max-length", count, always, always, always, always, never},
	{"max-length-bytes", count, always, always, always, always, always},
	{"max-in-memory-length", count, always, always, span{before: "3.12"}, always, never},
	{"max-in-memory-bytes", count, always, always, span{before: "3.12"}, always, never},
	{"queue-mode", modes, always, never, always, never, never},
	{"queue-version", whole(1, 2), always, since("3.11"), always, always, always},
	{"overflow", overflows, always, since("3.12"), always, always, never},
	{"delivery-limit", count, span{before: "4.0"}, span{before: "4.0"}, never, always, never},
	{"delivery-limit", whole(-noMaximum, noMaximum), since("4.0"), since("4.0"), never, always, never},
	{"max-age", age, always, never, never, never, always},
	{"stream-max-segment-size-bytes", whole(0, 3_000_000_000), always, never, never, never, always},
	{"stream-filter-size-bytes", whole(16, 255), since("3.13"), never, always, always, always},
	{"initial-cluster-size", count, always, never, never, never, always},
	{"queue-leader-locator", locators, always, never, since("4.0"), always, always},
	{"queue-master-locator", oneOf("min-masters", "client-local", "random"), span{before: "4.3"}, span{"4.0", "4.3"}, always, never, never},
	{"target-group-size", whole(1, noMaximum), since("3.12"), since("3.12"), never, always, never},
	{"consumer-timeout", count, since("3.12"), never, always, always, always},
	{"consumer-disconnected-timeout", count, since("4.3"), never, always, always, always},
	{"delayed-retry-type", text, since("4.3"), since("4.3"), always, always, always},
	{"delayed-retry-min", count, since("4.3"), since("4.3"), always, always, always},
	{"delayed-retry-max", count, since("4.3"), since("4.3"), always, always, always},
	{"ha-mode", oneOf("all", "exactly", "nodes"), mirroring, mirroringByOperator, always, never, never},
	{"ha-params", anything, mirroring, mirroringByOperator, always, never, never},
	{"ha-sync-mode", oneOf("manual", "automatic"), mirroring, mirroringByOperator, always, never, never},
	{"ha-sync-batch-size", whole(1, noMaximum), mirroring, never, always, always, always},
	{"ha-promote-on-shutdown", promotions, mirroring, never, always, never, never},
	{"ha-promote-on-failure", promotions, mirroring, never, always, never, never},
}

// pluginKeys are policy keys of the federation and sharding plugins.
var pluginKeys = []string{"federation-upstream", "federation-upstream-set", "federation-upstream-pattern", "shards-per-node", "routing-key"}

func (s series) picks(kind QueueType, classic, quorum, stream span) bool {
	switch kind {
	case Quorum:
		return s.in(quorum)
	case Stream:
		return s.in(stream)
	default:
		return s.in(classic)
	}
}

// rules are the tables above for one series, by name.
type rules struct {
	series
	// arguments holds each argument that some type takes, with its check for the types that do.
	arguments        map[string]map[QueueType]check
	unchecked, inert map[string]bool
	// The rest are the ways in which the series differ besides.
	hasVHostDefault, needsQueueFlags, hasDefaultLimit, refusesDeprecated, policySetsExpiry bool
}

var declarable = []QueueType{Classic, Quorum, Stream}

func rulesOf(s series) rules {
	r := rules{
		series: s, arguments: map[string]map[QueueType]check{}, unchecked: map[string]bool{}, inert: map[string]bool{},
		hasVHostDefault: s.atLeast("3.11"), needsQueueFlags: !s.atLeast("3.11"), hasDefaultLimit: s.atLeast("4.0"),
		refusesDeprecated: s.atLeast("4.3"), policySetsExpiry: !s.atLeast("4.0"),
	}
	for _, a := range arguments {
		for _, kind := range declarable {
			if !s.picks(kind, a.classic, a.quorum, a.stream) {
				continue
			}
			if r.arguments[a.name] == nil {
				r.arguments[a.name] = map[QueueType]check{}
			}
			r.arguments[a.name][kind] = a.check
		}
	}
	for name, when := range unchecked {
		r.unchecked[name] = s.in(when)
	}
	for name, when := range inert {
		r.inert[name] = s.in(when)
	}
	return r
}

// policyKey returns the key of that name, if a policy of that kind can have it in this series.
func (r rules) policyKey(name string, operator bool) (policyKey, bool) {
	i := slices.IndexFunc(policyKeys, func(k policyKey) bool {
		return k.name == name && r.in(k.when) && (!operator || r.in(k.inOperatorPolicy))
	})
	if i < 0 {
		return policyKey{}, false
	}
	return policyKeys[i], true
}
