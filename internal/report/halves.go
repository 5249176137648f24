package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// comparison sets halves side by side: variants by their figures, mistakes and remedies by their damage.
func comparison(halves []verdict.Half) (rows [][]string) {
	if halves[0].Role == verdict.Variant {
		return figures(halves)
	}
	rows = [][]string{{"", "setting", "outcome"}}
	for _, half := range halves {
		rows = append(rows, []string{string(half.Role), half.Setting, outcome(half)})
	}
	return rows
}

// stacked puts each outcome under its setting, since a terminal is too narrow for both.
func stacked(comparison [][]string) (rows [][]string) {
	for _, row := range comparison[1:] {
		rows = append(rows, row[:2], []string{"", "-> " + row[2]})
	}
	return rows
}

func outcome(half verdict.Half) string {
	var damage []string
	for _, f := range half.Findings {
		if f.Severity == verdict.Expected || f.Severity == verdict.Error {
			damage = append(damage, fmt.Sprintf("%s: %s", f.Rule, f.Message))
		}
	}
	switch {
	case damage != nil:
		return strings.Join(damage, "; ")
	case half.Outcome != verdict.Pass:
		return "not proven: " + counts(half.Scenario)
	}
	return "no damage: " + counts(half.Scenario)
}

// figures has a column for each half, and a row for each measure.
func figures(halves []verdict.Half) [][]string {
	rows := [][]string{make([]string, 1+len(halves))}
	for column, half := range halves {
		rows[0][1+column] = half.Name
		for _, m := range half.Measures {
			row := slices.IndexFunc(rows, func(row []string) bool { return row[0] == m.Name })
			if row < 0 {
				row, rows = len(rows), append(rows, make([]string, 1+len(halves)))
			}
			rows[row][0], rows[row][1+column] = m.Name, figure(m)
		}
	}
	return rows
}

func figure(m verdict.Measure) string {
	decimals := 0
	if m.Value < 100 {
		decimals = 1
	}
	return strings.TrimSpace(fmt.Sprintf("%.*f %s", decimals, m.Value, m.Unit))
}
