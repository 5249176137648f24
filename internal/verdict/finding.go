package verdict

import "time"

// Severity says what a finding does to the verdict.
type Severity string

// An Error fails the scenario, and a Doubt makes it inconclusive. The others leave its verdict alone.
const (
	Error   Severity = "error"
	Doubt   Severity = "inconclusive"
	Warning Severity = "warning"
	// Expected is the damage that a control or a mistake set out to do.
	Expected Severity = "expected"
	// Waived is a finding that the user has accepted.
	Waived Severity = "waived"
)

// Rule is the stable name of a kind of finding.
type Rule string

// The rules that fail a scenario, and so those that a control can expect.
const (
	ConfirmedLost     Rule = "confirmed-lost"
	NeverPublished    Rule = "never-published"
	BodyChanged       Rule = "body-changed"
	MinorityConfirmed Rule = "minority-confirmed"
	GapTooLong        Rule = "gap-too-long"
	NeverStored       Rule = "never-stored"
	EffectMissing     Rule = "effect-missing"
	EffectDoubled     Rule = "effect-doubled"
	PoisonUnparked    Rule = "poison-unparked"
	Misrouted         Rule = "misrouted"
	PrefetchExceeded  Rule = "prefetch-exceeded"
	BackoffBroken     Rule = "backoff-broken"
	ReplayDiffers     Rule = "replay-differs"
	MetricsDisagree   Rule = "metrics-disagree"

	NeverResent       Rule = "never-resent"
	AutoAckLoss       Rule = "auto-ack-loss"
	NeverReconnected  Rule = "never-reconnected"
	NeverResubscribed Rule = "never-resubscribed"
	StaleAck          Rule = "stale-ack"
)

// Finding is one thing that the judge has to say.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	Subject  string   `json:"subject"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy"`
	// Waiver is the reason that the user gave for accepting it.
	Waiver string `json:"waiver,omitempty"`
	// Examples are the first of the messages concerned. The history has them all.
	Examples []Example `json:"examples,omitempty"`
}

// Waiver accepts the findings of one rule, on the subjects that match a pattern.
type Waiver struct {
	Rule    Rule   `json:"rule"`
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
}

// Example is one message that a finding concerns.
type Example struct {
	ID string `json:"id"`
	// Event is what happened to the message on Node at Time: publish, confirm or deliver.
	Event string    `json:"event"`
	Node  string    `json:"node"`
	Time  time.Time `json:"time"`
	// Connection is set for a message of the user's application.
	Connection string `json:"connection,omitempty"`
}

// OutcomeOf is the verdict that findings add up to.
func OutcomeOf(findings []Finding) Outcome {
	outcome := Pass
	for _, finding := range findings {
		if finding.Severity == Error {
			return Fail
		}
		if finding.Severity == Doubt {
			outcome = Inconclusive
		}
	}
	return outcome
}
