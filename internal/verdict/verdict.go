// Package verdict defines what a run concludes. Its JSON form is verdict.json.
package verdict

import (
	"path"
	"reflect"
	"time"
)

// Format is the version of verdict.json.
const Format = 1

// Outcome is one of the three verdicts.
type Outcome string

// Whatever is not proven is inconclusive, never a pass.
const (
	Pass         Outcome = "pass"
	Fail         Outcome = "fail"
	Inconclusive Outcome = "inconclusive"
)

// Run is the verdict on everything that one target did.
type Run struct {
	Format  int       `json:"format"`
	Outcome Outcome   `json:"verdict"`
	ID      string    `json:"run"`
	Started time.Time `json:"started"`
	Seed    uint64    `json:"seed"`
	// Shard is set if this is a share of a gate, such as 2/4.
	Shard string `json:"shard,omitempty"`
	// Judged is the folder that `judge` was given. A run's own verdict has none.
	Judged string `json:"judged,omitempty"`
	// Skipped names the scenarios that do not apply to the series, and SkipReasons says why, by name.
	Skipped     []string          `json:"skipped"`
	SkipReasons map[string]string `json:"skip_reasons,omitempty"`
	Scenarios   []Scenario        `json:"scenarios"`
}

// Add lists a scenario, or else names it as skipped.
func (r *Run) Add(s Scenario) {
	if s.SkipReason == "" {
		r.Scenarios = append(r.Scenarios, s)
		return
	}
	if r.SkipReasons == nil {
		r.SkipReasons = map[string]string{}
	}
	r.Skipped, r.SkipReasons[s.Job()] = append(r.Skipped, s.Job()), s.SkipReason
}

// Scenario is the verdict on one history.
type Scenario struct {
	Name string `json:"name"`
	// Version is the one that a gate ran it for, and names its folder.
	Version string  `json:"version,omitempty"`
	Outcome Outcome `json:"verdict"`
	Broker  string  `json:"broker"`
	Image   string  `json:"image"`
	Nodes   int     `json:"nodes"`
	// Hosts counts the engines that the nodes were spread over, under QG_HOSTS.
	Hosts  int    `json:"hosts,omitempty"`
	Timing string `json:"timing"`
	// UpgradedTo is what the nodes ran in the end, if that changed. Broker and Image are what they began with.
	UpgradedTo *Release `json:"upgraded_to,omitempty"`
	// OwnConf is true if the user's conf was applied. It wins over Timing.
	OwnConf    bool     `json:"own_conf,omitempty"`
	Guarantees []string `json:"guarantees"`
	// Expects is the rule that a control must see fire.
	Expects Rule `json:"expects,omitempty"`
	// Schedule names the faults that the seed chose.
	Schedule  []string  `json:"schedule,omitempty"`
	Gap       *Gap      `json:"gap,omitempty"`
	Counts    Counts    `json:"counts"`
	Faults    []Fault   `json:"faults"`
	Drain     *Drain    `json:"drain,omitempty"`
	Findings  []Finding `json:"findings"`
	NotProven []string  `json:"not_proven"`
	// Lifts are limits of the run's other scenarios that this one's pass removes.
	Lifts []string `json:"-"`
	// Repeat is a command that repeats the run and keeps its cluster.
	Repeat   string    `json:"repeat,omitempty"`
	Measures []Measure `json:"measures,omitempty"`
	// Commands are those of the user's application. The connections of the first are app1#1, app1#2 and so on.
	Commands []string `json:"commands,omitempty"`
	// Topology is set for an audit or a rehearsal of the user's definitions.
	Topology *Topology `json:"topology,omitempty"`
	// Halves are the set-ups that the scenario compares. Its own counts and findings are the sum of theirs.
	Halves   []Half   `json:"halves,omitempty"`
	Duration Millis   `json:"duration_ms"`
	Timeline Timeline `json:"-"`
	// SkipReason says why the scenario does not apply to the series. The run then lists it apart.
	SkipReason string `json:"-"`
}

// Job names the scenario within its run.
func (s Scenario) Job() string { return path.Join(s.Version, s.Name) }

// Release is a broker's version, and its image.
type Release struct {
	Broker string `json:"broker"`
	Image  string `json:"image"`
}

// Topology says what was made of a definitions file.
type Topology struct {
	Queues    int `json:"queues"`
	Exchanges int `json:"exchanges"`
	Bindings  int `json:"bindings"`
	Policies  int `json:"policies"`
	// LeftOut counts what was neither modelled nor loaded, such as users and shovels.
	LeftOut map[string]int `json:"left_out,omitempty"`
	// Rehearsed has every queue that a rehearsal took on. An audit has none.
	Rehearsed []Queue `json:"rehearsed,omitempty"`
}

// Queue is what became of one of the user's queues in a rehearsal.
type Queue struct {
	Name  string `json:"name"`
	VHost string `json:"vhost"`
	// Outcome is as if there were no waivers.
	Outcome Outcome `json:"verdict"`
	Type    string  `json:"type"`
	Members int     `json:"members"`
	// AvailableWithout lists the nodes without which it confirmed a message, and UnavailableWithout those without which it could not.
	AvailableWithout   []string `json:"available_without"`
	UnavailableWithout []string `json:"unavailable_without"`
	// Each message that it was given was Kept, was Lost, or was Released: it expired or overflowed, as its settings ask.
	Kept     int `json:"kept"`
	Lost     int `json:"lost"`
	Released int `json:"released"`
	// DeadLettered counts the messages that the run rejected, to try its dead-letter route.
	DeadLettered int    `json:"dead_lettered"`
	Reason       string `json:"reason"`
}

// Role is what a half is to its scenario.
type Role string

// A Mistake must do damage, and a Remedy none. A Variant is one of several set-ups that are measured alike.
const (
	Mistake Role = "mistake"
	Remedy  Role = "remedy"
	Variant Role = "variant"
)

// Half is the verdict on one set-up, as if it were a scenario of its own.
type Half struct {
	Role Role `json:"role"`
	// Setting is what tells it from the other halves.
	Setting string `json:"setting"`
	Scenario
}

// Measure is a figure that is reported, and not judged.
type Measure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
}

// Counts sums up the accounts of all messages.
type Counts struct {
	// Confirmed, Refused and Unknown count publish attempts.
	Confirmed int `json:"confirmed"`
	Refused   int `json:"refused"`
	Unknown   int `json:"unknown"`
	// Delivered counts messages that arrived intact at least once.
	Delivered int `json:"delivered"`
	Lost      int `json:"lost"`
	// Duplicated counts deliveries after a message's first: Redelivered of the
	// same publish attempt, Republished of another one.
	Duplicated  int `json:"duplicated"`
	Redelivered int `json:"redelivered"`
	Republished int `json:"republished"`
	// Unexpected counts deliveries that nobody published, or whose body changed.
	Unexpected int `json:"unexpected"`
	// RefusedDelivered counts messages that arrived although the broker refused them.
	RefusedDelivered int `json:"refused_delivered"`
	// OutOfOrder counts first deliveries to a consumer that already had a later message of the same publisher.
	OutOfOrder int `json:"out_of_order"`

	// Unstored counts messages that were sent, never confirmed, and never arrived, where a scenario claims that all do.
	Unstored int `json:"unstored,omitempty"`
	// Parked counts messages that ended in a dead-letter queue, or the queue of an alternate exchange.
	Parked int `json:"parked,omitempty"`
	// Effects counts the rows in the consumers' database, and Doubled those after a message's first.
	Effects int `json:"effects,omitempty"`
	Doubled int `json:"doubled,omitempty"`
	// Unhandled counts messages that were delivered, had no effect, and are in no queue.
	Unhandled int `json:"unhandled,omitempty"`
}

// Add adds every count of other.
func (c *Counts) Add(other Counts) {
	sum, more := reflect.ValueOf(c).Elem(), reflect.ValueOf(other)
	for i := range sum.NumField() {
		sum.Field(i).SetInt(sum.Field(i).Int() + more.Field(i).Int())
	}
}

// Millis is a duration in milliseconds.
type Millis int64

func (m Millis) String() string { return (time.Duration(m) * time.Millisecond).String() }

// Gap is the longest time in which live traffic got no confirm.
type Gap struct {
	Longest Millis `json:"longest_ms"`
	// WithMajority leaves out the time in which faults had taken the majority away. QG_MAX_GAP bounds it.
	WithMajority Millis `json:"with_majority_ms"`
}

// Fault is what was done to nodes, and what came of it.
type Fault struct {
	Kind string `json:"kind"`
	// Node is the first of Nodes: the leader, if that was struck.
	Node  string   `json:"node"`
	Nodes []string `json:"nodes"`
	// Proven is true if the fault's effect was seen. There may have been no leader after it.
	Proven       bool   `json:"proven"`
	LeaderBefore string `json:"leader_before"`
	LeaderAfter  string `json:"leader_after"`
	TermBefore   uint64 `json:"term_before"`
	TermAfter    uint64 `json:"term_after"`
	// InFlight counts the publishes that were waiting for an answer when the fault began.
	InFlight int `json:"in_flight"`
	// Connections are those of an application that it hit. InFlight then counts their deliveries too, and Messages names the first.
	Connections []string `json:"connections,omitempty"`
	Messages    []string `json:"messages,omitempty"`
	// Election runs from the start of the fault until a majority was seen to name a new leader.
	Election Millis `json:"election_ms,omitempty"`
	// CatchUp runs from the start of the heal until every member was seen in step, a restart included.
	CatchUp Millis `json:"catch_up_ms,omitempty"`
}

// Drain says where the queue was proven empty. The node that a client talks to
// need not be the queue's leader, so these are two facts.
type Drain struct {
	TalkedTo string `json:"talked_to"`
	Leader   string `json:"leader"`
	Term     uint64 `json:"term"`
}

// Overall combines scenarios: a failure wins over doubt, and nothing at all is no pass.
func Overall(scenarios []Scenario) Outcome {
	outcome := Pass
	if len(scenarios) == 0 {
		outcome = Inconclusive
	}
	for _, scenario := range scenarios {
		switch scenario.Outcome {
		case Fail:
			return Fail
		case Pass:
		default:
			outcome = Inconclusive
		}
	}
	return outcome
}
