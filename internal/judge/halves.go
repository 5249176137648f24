package judge

import (
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// books are a ledger for each half, or the only one of a scenario that has no halves.
type books []*ledger

func openBooks(header history.Header) books {
	if len(header.Halves) == 0 {
		return books{newLedger(header)}
	}
	var b books
	for _, half := range header.Halves {
		own := header
		own.Scenario, own.Expects, own.Proofs = header.Scenario+"/"+half.Name, half.Expects, slices.Concat(header.Proofs, half.Proofs)
		if half.Role != verdict.Mistake {
			own.Expects = ""
		}
		l := newLedger(own)
		l.half = half.Name
		b = append(b, l)
	}
	return b
}

func (b books) enter(e history.Event) {
	entered := false
	for _, l := range b {
		if e.Half == "" || e.Half == l.half {
			l.enter(e)
			entered = true
		}
	}
	if !entered {
		b[0].contradict("an event belongs to %q, which is no half of the scenario", e.Half)
	}
}

// compare judges each half. The scenario passes if all do: each mistake by its damage, and each remedy by having none.
func compare(header history.Header, b books) verdict.Scenario {
	whole := newLedger(header)
	var halves []verdict.Half
	var findings []verdict.Finding
	skipped := ""
	for i, half := range header.Halves {
		s := b[i].judge()
		switch {
		case s.SkipReason == "":
			s.Name, s.NotProven = half.Name, []string{}
			prescribe(s.Findings, header.Halves)
			halves, findings = append(halves, verdict.Half{Role: half.Role, Setting: half.Setting, Scenario: s}), append(findings, s.Findings...)
			whole.counts.Add(s.Counts)
		case half.Role == verdict.Variant:
			findings = append(findings, warning("variant-skipped", "scenario "+s.Name, s.SkipReason, "Set QG_VERSION to a series that has it."))
		default:
			skipped = s.SkipReason
		}
	}
	if !makeAComparison(halves) {
		findings = append(findings, whole.doubt("nothing-compared", "the history does not hold both a mistake with its rule and a remedy", runAgain)...)
	}
	if b[0].end == nil || b[0].end.Reason != "" { // every half would say the same of it
		findings = slices.DeleteFunc(findings, isDoubt)
		whole.end = b[0].end
		findings = append(findings, soundness(whole)...)
	}
	s := summarize(whole, findings)
	if s.Halves = halves; len(halves) > 0 {
		s.Faults, s.Duration = halves[0].Faults, halves[0].Duration
	}
	if whole.counts == (verdict.Counts{}) {
		s.SkipReason = skipped
	}
	return s
}

// prescribe gives a mistake's damage the remedies that the scenario tries beside it.
func prescribe(findings []verdict.Finding, halves []history.Half) {
	var remedies []string
	for _, half := range halves {
		if half.Role == verdict.Remedy && !slices.Contains(remedies, half.Setting) {
			remedies = append(remedies, half.Setting)
		}
	}
	for i, f := range findings {
		if f.Severity == verdict.Expected {
			findings[i].Remedy = "Use " + strings.Join(remedies, ". Or use ") + "."
		}
	}
}

func isDoubt(f verdict.Finding) bool { return f.Severity == verdict.Doubt }

// makeAComparison wants variants alone, or else both sides of a pair.
func makeAComparison(halves []verdict.Half) bool {
	roles := map[verdict.Role]int{}
	for _, half := range halves {
		if half.Role == verdict.Mistake && half.Expects == "" {
			return false
		}
		roles[half.Role]++
	}
	return len(halves) > 0 && (roles[verdict.Variant] == len(halves) || roles[verdict.Mistake] > 0 && roles[verdict.Remedy] > 0)
}
