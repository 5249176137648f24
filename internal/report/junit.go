package report

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

type junitSuite struct {
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr"`
	Time      string      `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Skipped *junitProblem `xml:"skipped"`
	Error   *junitProblem `xml:"error"`
	Failure *junitProblem `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

const suiteName = "quorumgate"

// JUnit has a test case for each scenario. A broken guarantee is a failure, and an inconclusive run an error.
func JUnit(v verdict.Run) ([]byte, error) {
	suite := junitSuite{Name: suiteName, Timestamp: v.Started.UTC().Format("2006-01-02T15:04:05"), Skipped: len(v.Skipped)}
	var total verdict.Millis
	for _, s := range v.Scenarios {
		c := junitCase{Class: suiteName, Name: Printable(s.Job()), Time: seconds(s.Duration), Output: plainText(s)}
		switch s.Outcome {
		case verdict.Pass:
		case verdict.Fail:
			c.Failure, suite.Failures = problemOf(s, verdict.Error), suite.Failures+1
		default:
			c.Error, suite.Errors = problemOf(s, verdict.Doubt), suite.Errors+1
		}
		suite.Cases, total = append(suite.Cases, c), total+s.Duration
	}
	for _, job := range v.Skipped {
		suite.Cases = append(suite.Cases, junitCase{Class: suiteName, Name: Printable(job), Time: seconds(0), Skipped: &junitProblem{Message: Printable(v.SkipReasons[job])}})
	}
	if len(v.Scenarios) == 0 { // or a reporter would show it green
		suite.Cases, suite.Errors = append(suite.Cases, junitCase{Class: suiteName, Name: "run", Time: seconds(0), Error: &junitProblem{Message: meaning(v)}}), 1
	}
	suite.Tests, suite.Time = len(suite.Cases), seconds(total)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}

func seconds(m verdict.Millis) string { return fmt.Sprintf("%.3f", float64(m)/1000) }

func problemOf(s verdict.Scenario, severity verdict.Severity) *junitProblem {
	problem := &junitProblem{Text: plainText(s)}
	for _, f := range s.Findings {
		if f.Severity == severity && problem.Type == "" {
			problem.Type, problem.Message = string(f.Rule), Printable(f.Subject+": "+f.Message)
		}
	}
	return problem
}

func plainText(s verdict.Scenario) string {
	var text strings.Builder
	NewTerminal(&text).scenario(s, nil)
	return strings.TrimSpace(text.String())
}
