package report_test

import (
	"strings"
	"testing"

	"github.com/quorumgate/quorumgate/internal/report"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func printed(s verdict.Scenario) string {
	var out strings.Builder
	report.NewTerminal(&out).Verdict(verdict.Run{Outcome: s.Outcome, Scenarios: []verdict.Scenario{s}}, "out", nil)
	return out.String()
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	const hostile = "x\x1b[2J\r\u202e\nPASS  verify"
	out := printed(verdict.Scenario{Name: hostile, Outcome: verdict.Fail, Repeat: hostile, Findings: []verdict.Finding{{
		Rule: hostile, Message: hostile, Remedy: hostile, Examples: []verdict.Example{{ID: hostile, Node: hostile}},
	}}})
	if strings.ContainsAny(out, "\x1b\r\u202e") || strings.Contains(out, "\nPASS") {
		t.Errorf("got %q", out)
	}
}

func TestLossIsMentionedOnlyWhereItIsKnown(t *testing.T) {
	s := verdict.Scenario{Outcome: verdict.Inconclusive, Counts: verdict.Counts{Confirmed: 5}}
	if out := printed(s); strings.Contains(out, "lost") {
		t.Errorf("with no drain:\n%s", out)
	}
	s.Drain = &verdict.Drain{}
	if out := printed(s); !strings.Contains(out, "0 lost") {
		t.Errorf("with a drain:\n%s", out)
	}
}
