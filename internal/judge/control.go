package judge

import (
	"fmt"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// asControl excuses the damage that the header expects, and no other. It doubts a control that did none.
func asControl(l *ledger, findings []verdict.Finding) []verdict.Finding {
	if l.header.Expects == "" {
		return findings
	}
	fired := false
	for i, f := range findings {
		if f.Rule == l.header.Expects && f.Severity == verdict.Error {
			findings[i].Severity, fired = verdict.Expected, true
		}
	}
	if fired {
		return findings
	}
	return append(findings, l.doubt("control-did-no-damage",
		fmt.Sprintf("the rule %s did not fire, so this run does not show that it can", l.header.Expects), runAgain)...)
}
