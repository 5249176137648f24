package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// markup is what could start formatting, HTML, a link, a mention or an emoji, or end a cell.
var markup = regexp.MustCompile("[\\\\`*_{}\\[\\]<>#!|~&@$]|:[^ ]|www\\.")

// literal keeps text as it is in Markdown, on one line.
func literal(text string) string {
	return markup.ReplaceAllStringFunc(Printable(oneLine(text)), func(found string) string {
		switch {
		case found == "www.":
			return `www\.`
		case found[0] == ':':
			return `\:` + literal(found[1:])
		}
		return `\` + found
	})
}

// Markdown is a summary that fits on a CI job's page.
func Markdown(v verdict.Run) []byte {
	text := fmt.Appendf(nil, "## quorumgate: %s\n\n%s %s.\n\n", strings.ToUpper(string(v.Outcome)), meaning(v), literal(tally(v)))
	for _, a := range adviceOn(v) {
		text = fmt.Appendf(text, "- **%s** in %s, %s: %s", literal(string(a.Rule)), literal(a.Job), literal(a.Subject), literal(a.Message))
		if a.More > 0 {
			text = fmt.Appendf(text, " (and %d more)", a.More)
		}
		text = fmt.Appendf(text, "\n  - %s\n", literal(a.Remedy))
		if a.Repeat != "" {
			text = fmt.Appendf(text, "  - Repeat it: %s\n", literal(a.Repeat))
		}
	}
	text = append(text, "\n| scenario | verdict | RabbitMQ | confirmed | lost | duplicated | longest gap | findings |\n| --- | --- | --- | --: | --: | --: | --: | --- |\n"...)
	for _, s := range v.Scenarios {
		lost, gap := "", ""
		if s.Drain != nil || s.Counts.Lost > 0 || s.Halves != nil { // without a drain, nobody knows
			lost = fmt.Sprint(s.Counts.Lost)
		}
		if s.Gap != nil {
			gap = s.Gap.Longest.String()
		}
		text = fmt.Appendf(text, "| %s | %s | %s | %d | %s | %d | %s | %s |\n",
			literal(s.Job()), s.Outcome, literal(s.Broker), s.Counts.Confirmed, lost, s.Counts.Duplicated, gap, literal(rulesOf(s)))
	}
	for _, job := range v.Skipped {
		text = fmt.Appendf(text, "| %s | skipped | | | | | | %s |\n", literal(job), literal(v.SkipReasons[job]))
	}
	if limits := notProven(v); limits != nil {
		text = fmt.Appendf(text, "\nA pass does not prove:\n\n- %s\n", strings.Join(limits, "\n- "))
	}
	return fmt.Appendf(text, "\nSeed %d. report.html has the timelines.\n", v.Seed)
}

func rulesOf(s verdict.Scenario) string {
	var labels []string
	for _, f := range s.Findings {
		if label := labelOf(f); !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return strings.Join(labels, ", ")
}
