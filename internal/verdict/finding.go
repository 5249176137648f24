package verdict

import "time"

// Severity says what a finding does to the verdict.
type Severity string

// An Error fails the scenario, and a Doubt makes it inconclusive.
const (
	Error Severity = "error"
	Doubt Severity = "inconclusive"
)

// Rule is the stable name of a kind of finding.
type Rule string

// Finding is one thing that the judge has to say.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	Subject  string   `json:"subject"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy"`
	// Examples are the first of the messages concerned. The history has them all.
	Examples []Example `json:"examples,omitempty"`
}

// Example is one message that a finding concerns.
type Example struct {
	ID string `json:"id"`
	// Event is what Node did with the message at Time: confirm or deliver.
	Event string    `json:"event"`
	Node  string    `json:"node"`
	Time  time.Time `json:"time"`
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
