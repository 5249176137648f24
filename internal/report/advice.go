package report

import (
	"slices"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// maxAdvice keeps the top of a report short. The scenarios below it have the rest.
const maxAdvice = 8

// advice is one thing to do about a run that did not pass.
type advice struct {
	verdict.Finding
	Job, Repeat string
	// Anchor is the scenario's place in the run, from 1, and More counts its other findings by the same rule.
	Anchor, More int
}

// adviceOn has a line for each rule that keeps a scenario from passing, the failures first.
func adviceOn(v verdict.Run) (all []advice) {
	for _, severity := range []verdict.Severity{verdict.Error, verdict.Doubt} {
		for i, s := range v.Scenarios {
			for _, f := range s.Findings {
				same := slices.IndexFunc(all, func(a advice) bool { return a.Rule == f.Rule && (a.Anchor == i+1 || a.Message == f.Message) })
				switch {
				case f.Severity != severity:
				case same >= 0:
					all[same].More++
				case len(all) < maxAdvice:
					all = append(all, advice{Finding: f, Job: s.Job(), Repeat: s.Repeat, Anchor: i + 1})
				}
			}
		}
	}
	return all
}

// meaning says in a sentence what the verdict means for a release.
func meaning(v verdict.Run) string {
	switch {
	case v.Outcome == verdict.Pass:
		return "Every guarantee held, and was put to the test."
	case v.Outcome == verdict.Fail:
		return "A guarantee was broken. Do not release until this is mended or understood."
	case len(v.Scenarios) == 0:
		return "Nothing that was asked for applies to this series, so the run proves nothing."
	}
	return "The run proves nothing either way. Remove the cause, and run it again."
}

// shown keeps the first few findings of each rule and severity, and counts the others.
func shown(findings []verdict.Finding) (kept []verdict.Finding, more int) {
	counts := map[string]int{}
	for _, f := range findings {
		if counts[labelOf(f)]++; counts[labelOf(f)] <= shownPerRule {
			kept = append(kept, f)
		}
	}
	return kept, len(findings) - len(kept)
}
