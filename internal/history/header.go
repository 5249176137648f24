// Package history defines what a run records, and its JSON Lines form: a
// header, then events in the order in which they happened.
package history

import (
	"time"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// Format is the version of history.jsonl.
const Format = 1

// Guarantee names a promise. Breaking it fails the scenario.
type Guarantee string

// The guarantees.
const (
	ConfirmedIsDelivered    Guarantee = "confirmed-is-delivered"
	NothingUnexpected       Guarantee = "nothing-unexpected"
	MinorityConfirmsNothing Guarantee = "minority-confirms-nothing"
	GapWithinBudget         Guarantee = "gap-within-budget"
	SentIsStored            Guarantee = "sent-is-stored"
	DeliveredIsHandled      Guarantee = "delivered-is-handled"
	OneEffectPerMessage     Guarantee = "one-effect-per-message"
	PoisonIsParked          Guarantee = "poison-is-parked"
	RoutedExactly           Guarantee = "routed-exactly"
	PrefetchHolds           Guarantee = "prefetch-holds"
	RetriesBackOff          Guarantee = "retries-back-off"
	ReplayIsFaithful        Guarantee = "replay-is-faithful"
	MetricsAgree            Guarantee = "metrics-agree"
	// ClientsReturn is claimed of an application alone.
	ClientsReturn Guarantee = "clients-return"
	// TopologyIsSound is the claim of an audit, and QueuesSurvive that of a rehearsal.
	TopologyIsSound Guarantee = "topology-is-sound"
	QueuesSurvive   Guarantee = "queues-survive"
)

// Proof names something that a run must show for its pass to mean anything.
// Without it the scenario is inconclusive.
type Proof string

// The proofs.
const (
	LeaderReplaced     Proof = "leader-replaced"
	DrainedBySurvivors Proof = "drained-by-survivors"
	EveryFaultBit      Proof = "every-fault-bit"
	WritesResume       Proof = "writes-resume"
	LeaderSpared       Proof = "leader-spared"
	BareMajorityLeft   Proof = "bare-majority-left"
	MajorityLost       Proof = "majority-lost"
	NoNodeSpared       Proof = "no-node-spared"
	StaysUnavailable   Proof = "stays-unavailable"
	HealConverges      Proof = "heal-converges"
	ReturnedNodeServes Proof = "returned-node-serves"
	EveryNodeRestarted Proof = "every-node-restarted"
	EveryNodeUpgraded  Proof = "every-node-upgraded"
	LeaderStruck       Proof = "leader-struck"
	PublishRefused     Proof = "publish-refused"
	ConfirmUnclear     Proof = "confirm-unclear"
	DeliveredTwice     Proof = "delivered-twice"
	ConsumerCutOff     Proof = "consumer-cut-off"
	SomeWorkFailed     Proof = "some-work-failed"
	SomeParked         Proof = "some-parked"
	TargetAway         Proof = "target-away"
	RetriesSpanFault   Proof = "retries-span-fault"
	ParkedReturn       Proof = "parked-return"
	PublishersBlocked  Proof = "publishers-blocked"
	UnsyncedGone       Proof = "unsynced-gone"
	AppExercised       Proof = "app-exercised"
)

// Run identifies one invocation of a target.
type Run struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	Seed    uint64    `json:"seed"`
	// Scenarios are all that the run set out to do, so that a missing one is noticed.
	Scenarios []string `json:"scenarios"`
	// Version is the part of a gate that a history belongs to. Scenarios then have the form VERSION/NAME.
	Version string `json:"version,omitempty"`
	// Shard is set if Scenarios are only a share of the gate's Plan.
	Shard string   `json:"shard,omitempty"`
	Plan  []string `json:"plan,omitempty"`
	// Gate is the same for shards that belong together.
	Gate string `json:"gate,omitempty"`
}

// Header is a history's first line. It holds all that judging needs.
type Header struct {
	Kind     Kind   `json:"event"`
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	Run      Run    `json:"run"`
	// Started is the time that events count from.
	Started time.Time `json:"started"`

	Cluster Cluster `json:"cluster"`
	// Round counts the rounds of the phases on this cluster, from 1.
	Round int `json:"round,omitempty"`

	Guarantees []Guarantee `json:"guarantees"`
	Proofs     []Proof     `json:"proofs"`
	// MaxGap is the budget of GapWithinBudget.
	MaxGap Offset `json:"max_gap,omitempty"`
	// Expects makes the scenario a control: it passes only if this rule fires.
	Expects verdict.Rule `json:"expects,omitempty"`
	// MaxAttempts is the budget of PoisonIsParked, and Delays are those of RetriesBackOff, by retry.
	MaxAttempts int      `json:"max_attempts,omitempty"`
	Delays      []Offset `json:"delays,omitempty"`
	// Waivers apply to the findings of an audit or a rehearsal.
	Waivers []verdict.Waiver `json:"waivers,omitempty"`
	// Sample is set if a rehearsal took on only some of the file's queues.
	Sample *Sample `json:"sample,omitempty"`
	App    *App    `json:"app,omitempty"`
	// Halves are judged apart, each by its own events.
	Halves []Half `json:"halves,omitempty"`
	// Schedule names the faults that the seed chose.
	Schedule []string `json:"schedule,omitempty"`
	// Repeat is a command that repeats the run and keeps its cluster.
	Repeat string `json:"repeat,omitempty"`
}

// Sample says how much of a file a rehearsal had to choose from.
type Sample struct {
	Queues int `json:"queues"`
	// Kinds counts the kinds of queue in the file, and KindsTaken those in the sample.
	Kinds      int `json:"kinds"`
	KindsTaken int `json:"kinds_taken"`
}

// Half is one of the set-ups that a scenario compares.
type Half struct {
	Name string       `json:"name"`
	Role verdict.Role `json:"role"`
	// Setting is what tells it from the other halves.
	Setting string `json:"setting"`
	// Expects is the rule that a mistake must see fire.
	Expects verdict.Rule `json:"expects,omitempty"`
	// Proofs are asked of it besides the scenario's.
	Proofs []Proof `json:"proofs,omitempty"`
}

// Cluster describes what a history was recorded on.
type Cluster struct {
	Name string `json:"name"`
	// Incarnation tells this cluster from earlier and later ones of its name.
	Incarnation string `json:"incarnation"`
	// Broker is the version that the brokers themselves report.
	Broker string `json:"broker"`
	Image  string `json:"image"`
	Nodes  int    `json:"nodes"`
	Timing string `json:"timing"`
	// OwnConf is true if the user's conf was applied. It wins over Timing.
	OwnConf bool `json:"own_conf,omitempty"`
	// Hosts counts the engines of QG_HOSTS that have nodes, and Machines their kernels.
	Hosts    int `json:"hosts,omitempty"`
	Machines int `json:"machines,omitempty"`
}

// Time turns an event's offset into a date.
func (h Header) Time(at Offset) time.Time { return h.Started.Add(at.Duration()).UTC() }
