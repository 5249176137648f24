// Package verdict defines what a run concludes. Its JSON form is verdict.json.
package verdict

import "time"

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
	// Judged is the folder that `judge` was given. A run's own verdict has none.
	Judged    string     `json:"judged,omitempty"`
	Skipped   []string   `json:"skipped"`
	Scenarios []Scenario `json:"scenarios"`
}

// Scenario is the verdict on one history.
type Scenario struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"verdict"`
	Broker  string  `json:"broker"`
	Image   string  `json:"image"`
	Nodes   int     `json:"nodes"`
	Timing  string  `json:"timing"`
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
	// Repeat is a command that repeats the run and keeps its cluster.
	Repeat string `json:"repeat,omitempty"`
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
