package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// shownPerRule keeps a large file's report short. verdict.json has the rest.
const shownPerRule = 10

// oneLine keeps a user's name from breaking a line or a column.
var oneLine = strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace

func topologyFacts(t *verdict.Topology) []string {
	facts := []string{fmt.Sprintf("queues %d, exchanges %d, bindings %d, policies %d", t.Queues, t.Exchanges, t.Bindings, t.Policies)}
	var leftOut []string
	for _, what := range slices.Sorted(maps.Keys(t.LeftOut)) {
		leftOut = append(leftOut, fmt.Sprintf("%s %d", what, t.LeftOut[what]))
	}
	if leftOut != nil {
		facts = append(facts, "left out: "+strings.Join(leftOut, ", "))
	}
	return facts
}

func fates(queues []verdict.Queue) [][]string {
	rows := [][]string{{"", "queue", "vhost", "became", "available", "kept", "released", "lost"}}
	for _, q := range queues {
		available := fmt.Sprintf("in %d outages", len(q.AvailableWithout))
		if len(q.UnavailableWithout) > 0 {
			available = "not without " + strings.Join(q.UnavailableWithout, ", ")
		}
		rows = append(rows, []string{
			string(q.Outcome), oneLine(q.Name), oneLine(q.VHost), fmt.Sprintf("%s on %s", q.Type, quorum.Count(q.Members)), available,
			strconv.Itoa(q.Kept), strconv.Itoa(q.Released), strconv.Itoa(q.Lost),
		})
	}
	return rows
}

// findingsByRule gives each run of findings by one rule a heading, and its remedy once.
func (t *Terminal) findingsByRule(findings []verdict.Finding) {
	for len(findings) > 0 {
		first := findings[0]
		end := slices.IndexFunc(findings, func(f verdict.Finding) bool { return f.Rule != first.Rule || f.Severity != first.Severity })
		if end < 0 {
			end = len(findings)
		}
		t.line(indent + t.paint(colourOf(first), labelOf(first)+":") + " " + Printable(first.Remedy))
		for _, f := range findings[:min(end, shownPerRule)] {
			text := f.Subject + ": " + f.Message
			if f.Waiver != "" {
				text += ". Waived: " + f.Waiver
			}
			t.detail("  " + oneLine(text))
		}
		if end > shownPerRule {
			t.detail(fmt.Sprintf("  verdict.json lists %d more", end-shownPerRule))
		}
		findings = findings[end:]
	}
}
