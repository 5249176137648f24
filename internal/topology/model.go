package topology

import (
	"cmp"
	"slices"
)

// Model is a topology as a broker would have it. Its JSON form holds no secret.
type Model struct {
	Queues    []*Queue    `json:"queues,omitempty"`
	Exchanges []*Exchange `json:"exchanges,omitempty"`
	Bindings  []*Binding  `json:"bindings,omitempty"`
	Policies  []*Policy   `json:"policies,omitempty"`
	// Remarks are what the broker would refuse or ignore, and what the model had to assume.
	Remarks []Remark `json:"remarks,omitempty"`
	// LeftOut counts what the model has no use for, such as users and shovels.
	LeftOut map[string]int `json:"left_out,omitempty"`

	// vhosts holds each one's default queue type.
	vhosts map[string]QueueType
}

// Ref names a queue, an exchange or a policy.
type Ref struct {
	VHost string `json:"vhost"`
	Name  string `json:"name"`
}

// Compare orders by vhost, and then by name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.VHost, other.VHost), cmp.Compare(r.Name, other.Name))
}

// Kind is what a Ref names.
type Kind string

// The kinds.
const (
	OfQueue          Kind = "queue"
	OfExchange       Kind = "exchange"
	OfPolicy         Kind = "policy"
	OfOperatorPolicy Kind = "operator policy"
	OfVHost          Kind = "vhost"
	OfUser           Kind = "user"
)

// Subject is how a finding names a thing.
func (r Ref) Subject(kind Kind) string {
	if kind == OfVHost || kind == OfUser {
		return string(kind) + " " + r.Name
	}
	return string(kind) + " " + r.Name + " in vhost " + r.VHost
}

// QueueType is a kind of queue.
type QueueType string

// A Mirrored queue is a classic one under a policy that copies it to other nodes.
const (
	Quorum   QueueType = "quorum"
	Classic  QueueType = "classic"
	Mirrored QueueType = "mirrored"
	Stream   QueueType = "stream"
)

// Overflow is what a queue does at its length limit.
type Overflow string

// The overflow modes.
const (
	DropHead         Overflow = "drop-head"
	RejectPublish    Overflow = "reject-publish"
	RejectPublishDLX Overflow = "reject-publish-dlx"
)

// Queue has the settings that are in force, from its arguments and policies together.
type Queue struct {
	Ref
	Type       QueueType `json:"type"`
	Transient  bool      `json:"transient,omitempty"`
	AutoDelete bool      `json:"auto_delete,omitempty"`
	// Exclusive is set only for a queue that a client declares.
	Exclusive bool `json:"exclusive,omitempty"`
	// Members is how many nodes it asks for.
	Members int `json:"members"`
	// SyncsMirrors is true if a new mirror is given what the queue holds.
	SyncsMirrors   bool   `json:"syncs_mirrors,omitempty"`
	Policy         string `json:"policy,omitempty"`
	OperatorPolicy string `json:"operator_policy,omitempty"`

	// TTL and Expires are in milliseconds.
	TTL           *int64 `json:"ttl,omitempty"`
	Expires       *int64 `json:"expires,omitempty"`
	MaxLength     *int64 `json:"max_length,omitempty"`
	MaxBytes      *int64 `json:"max_bytes,omitempty"`
	DeliveryLimit *int64 `json:"delivery_limit,omitempty"`
	// Overflow is empty for a queue with no length limit.
	Overflow   Overflow    `json:"overflow,omitempty"`
	DeadLetter *DeadLetter `json:"dead_letter,omitempty"`

	arguments Object
}

// Temporary is true for a queue that goes with its consumers.
func (q *Queue) Temporary() bool { return q.AutoDelete || q.Exclusive }

// DeadLetter is where a queue sends what it gives up on.
type DeadLetter struct {
	Exchange string `json:"exchange"`
	// Key is nil if a message keeps its own.
	Key         *string `json:"key,omitempty"`
	AtLeastOnce bool    `json:"at_least_once,omitempty"`
}

// ExchangeType is how an exchange matches a message to its bindings. Plugins add others.
type ExchangeType string

// The built-in types.
const (
	Direct  ExchangeType = "direct"
	Fanout  ExchangeType = "fanout"
	Topic   ExchangeType = "topic"
	Headers ExchangeType = "headers"
)

// Known is true if the model can tell where such an exchange routes.
func (t ExchangeType) Known() bool { return t == Direct || t == Fanout || t == Topic || t == Headers }

// Exchange is one that the file declares. Each vhost also has the built-in ones.
type Exchange struct {
	Ref
	Type      ExchangeType `json:"type"`
	Internal  bool         `json:"internal,omitempty"`
	Transient bool         `json:"transient,omitempty"`
	Alternate *string      `json:"alternate,omitempty"`

	// declaration is nil for a built-in one.
	declaration Object
}

// Binding leads from the exchange Source to the queue or exchange that Ref names.
type Binding struct {
	Ref
	ToExchange bool   `json:"to_exchange,omitempty"`
	Source     string `json:"source"`
	Key        string `json:"key,omitempty"`
	// Arguments can hold tokens, and so are never recorded.
	Arguments Object `json:"-"`
}

// Policy tells how a policy fared.
type Policy struct {
	Ref
	Operator bool `json:"operator,omitempty"`
	// Applies counts what it is in force for.
	Applies int `json:"applies"`
	// ShadowedBy is a policy that wins on something that this one matches. It is looked for only if this one applies to nothing.
	ShadowedBy string `json:"shadowed_by,omitempty"`

	pattern    *pattern
	priority   float64
	applyTo    string
	definition Object
	// unsupported holds, for each type of queue that the policy passes over, a key that makes it.
	unsupported         map[QueueType]string
	passedOver, givenUp bool
}

// Kind tells a policy from an operator policy.
func (p *Policy) Kind() Kind {
	if p.Operator {
		return OfOperatorPolicy
	}
	return OfPolicy
}

// Trouble is a kind of remark.
type Trouble string

// The troubles.
const (
	Refused     Trouble = "refused"
	Dangling    Trouble = "dangling"
	Ignored     Trouble = "ignored"
	NeedsPlugin Trouble = "needs-plugin"
	Assumed     Trouble = "assumed"
	Tied        Trouble = "tied"
	Undecided   Trouble = "undecided"
	// Ambiguous is a file that can be read in two ways that matter.
	Ambiguous Trouble = "ambiguous"
)

// Remark is something that came up while the model was built.
type Remark struct {
	Ref
	Of      Kind    `json:"of"`
	Trouble Trouble `json:"trouble"`
	Text    string  `json:"text"`
}

// Add appends a part of a model, as a history has it.
func (m *Model) Add(part *Model) {
	m.Queues, m.Exchanges, m.Bindings = append(m.Queues, part.Queues...), append(m.Exchanges, part.Exchanges...), append(m.Bindings, part.Bindings...)
	m.Policies, m.Remarks = append(m.Policies, part.Policies...), append(m.Remarks, part.Remarks...)
	if part.LeftOut != nil {
		m.LeftOut = part.LeftOut
	}
}

// Parts cuts the model into pieces that each fit on a line of a history.
func (m *Model) Parts() []*Model {
	const size = 50
	parts := []*Model{{LeftOut: m.LeftOut}}
	for some := range slices.Chunk(m.Queues, size) {
		parts = append(parts, &Model{Queues: some})
	}
	for some := range slices.Chunk(m.Exchanges, size) {
		parts = append(parts, &Model{Exchanges: some})
	}
	for some := range slices.Chunk(m.Bindings, size) {
		parts = append(parts, &Model{Bindings: some})
	}
	for some := range slices.Chunk(m.Policies, size) {
		parts = append(parts, &Model{Policies: some})
	}
	for some := range slices.Chunk(m.Remarks, size) {
		parts = append(parts, &Model{Remarks: some})
	}
	return parts
}

// Whole is false if a list has a null in it, which no model that we write has.
func (m *Model) Whole() bool {
	return !slices.Contains(m.Queues, nil) && !slices.Contains(m.Exchanges, nil) && !slices.Contains(m.Bindings, nil) && !slices.Contains(m.Policies, nil)
}
