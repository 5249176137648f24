package audit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/suggest"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// maxListed is how many findings of one rule and severity are listed. One more counts the rest.
const maxListed = 1000

// Findings collects findings, and applies the user's waivers to them.
type Findings struct {
	waivers []*waiver
	byRule  map[verdict.Rule][]*waiver
	listed  []verdict.Finding
	counts  map[Rule]int
	kinds   []Rule
}

type waiver struct {
	verdict.Waiver
	// pattern is nil for a subject with no wildcard.
	pattern *regexp.Regexp
	used    bool
}

var wildcards = strings.NewReplacer(`\*`, `.*`, `\?`, `.`)

// NewFindings starts with none.
func NewFindings(waivers []verdict.Waiver) *Findings {
	f := &Findings{byRule: map[verdict.Rule][]*waiver{}, counts: map[Rule]int{}}
	for _, given := range waivers {
		w := &waiver{Waiver: given}
		if strings.ContainsAny(w.Subject, "*?") {
			w.pattern, _ = regexp.Compile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(w.Subject)) + `$`) // if not, it matches nothing, which is reported
		}
		f.waivers, f.byRule[w.Rule] = append(f.waivers, w), append(f.byRule[w.Rule], w)
	}
	return f
}

func (w *waiver) matches(text string) bool {
	return w.Reason != "" && (text == w.Subject || w.pattern != nil && w.pattern.MatchString(text))
}

func (w *waiver) covers(of topology.Kind, ref topology.Ref) bool {
	// Without the test for a space, "q*" would match every subject that begins with the word queue.
	return w.matches(ref.Name) || strings.Contains(w.Subject, " ") && w.matches(ref.Subject(of))
}

// Waives is true if a finding by the rule on this queue would be waived.
func (f *Findings) Waives(rule Rule, queue topology.Ref) bool {
	return slices.ContainsFunc(f.byRule[rule.Name], func(w *waiver) bool { return w.covers(topology.OfQueue, queue) })
}

// Add reports a finding. It returns that, to be completed, or nil if it is only counted.
func (f *Findings) Add(rule Rule, of topology.Kind, ref topology.Ref, format string, args ...any) *verdict.Finding {
	reason := ""
	for _, w := range f.byRule[rule.Name] {
		if w.covers(of, ref) {
			w.used, rule.Severity, reason = true, verdict.Waived, cmp.Or(reason, w.Reason)
		}
	}
	if f.counts[rule]++; f.counts[rule] == 1 {
		f.kinds = append(f.kinds, rule)
	}
	if f.counts[rule] > maxListed {
		return nil
	}
	f.listed = append(f.listed, verdict.Finding{
		Rule: rule.Name, Severity: rule.Severity, Subject: ref.Subject(of), Message: fmt.Sprintf(format, args...), Remedy: rule.Remedy, Waiver: reason,
	})
	return &f.listed[len(f.listed)-1]
}

var gravity = []verdict.Severity{verdict.Error, verdict.Doubt, verdict.Warning, verdict.Waived}

// List gives the findings by rule, the gravest first. It warns of a waiver that matched nothing, unless that is for the other target's rules.
func (f *Findings) List(others []Rule) []verdict.Finding {
	findings := f.listed
	for _, rule := range f.kinds {
		if more := f.counts[rule] - maxListed; more > 0 {
			findings = append(findings, verdict.Finding{
				Rule: rule.Name, Severity: rule.Severity, Subject: "the file", Message: fmt.Sprintf("%d more like these are not listed", more), Remedy: rule.Remedy,
			})
		}
	}
	for _, w := range f.waivers {
		if !w.used && !slices.ContainsFunc(others, func(r Rule) bool { return r.Name == w.Rule }) {
			findings = append(findings, w.unused())
		}
	}
	slices.SortStableFunc(findings, func(a, b verdict.Finding) int {
		return cmp.Or(cmp.Compare(slices.Index(gravity, a.Severity), slices.Index(gravity, b.Severity)), cmp.Compare(a.Rule, b.Rule))
	})
	return findings
}

func (w *waiver) unused() verdict.Finding {
	var known []string
	for _, rule := range slices.Concat(Rules, RehearsalRules) {
		known = append(known, string(rule.Name))
	}
	message := "it matches no finding"
	if !slices.Contains(known, string(w.Rule)) {
		message = fmt.Sprintf("there is no such rule: did you mean %q?", suggest.Nearest(string(w.Rule), known))
	}
	return verdict.Finding{
		Rule: waiverUnused.Name, Severity: waiverUnused.Severity, Subject: fmt.Sprintf("waiver of %s for %s", w.Rule, w.Subject), Message: message, Remedy: waiverUnused.Remedy,
	}
}
