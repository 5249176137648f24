package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

var (
	//go:embed report.html
	pageSource string
	//go:embed report.css
	styleSheet string
)

// The page has no script, and its policy lets it load nothing.
var page = template.Must(template.New("report").Funcs(template.FuncMap{
	"text":  func(text string) string { return Printable(oneLine(text)) },
	"style": func() template.CSS { return template.CSS(styleSheet) },
	"join":  strings.Join, "label": labelOf, "title": title, "tally": tally, "meaning": meaning, "advice": adviceOn, "notProven": notProven,
	"sections": sectionsOf,
}).Parse(pageSource))

// HTML is one page that needs no other file, and no network.
func HTML(v verdict.Run) ([]byte, error) {
	var text bytes.Buffer
	err := page.Execute(&text, v)
	return text.Bytes(), err
}

// section is a scenario as the page shows it.
type section struct {
	verdict.Scenario
	Anchor int
	Open   bool
	Facts  []string
	// Table compares halves, or lists the queues of a rehearsal. Its first row is its heading.
	Table    [][]string
	Shown    []verdict.Finding
	NotShown int
	Charts   []chart
}

func sectionsOf(v verdict.Run) (sections []section) {
	for i, s := range v.Scenarios {
		view := section{Scenario: s, Anchor: i + 1, Open: s.Outcome != verdict.Pass || len(v.Scenarios) <= 3, Facts: facts(s), Table: table(s)}
		view.Shown, view.NotShown = shown(s.Findings)
		if s.Timeline.Step > 0 {
			view.Charts = []chart{chartOf(s, fmt.Sprint(i+1), "")}
		}
		for j, half := range s.Halves {
			view.Charts = append(view.Charts, chartOf(half.Scenario, fmt.Sprint(i+1, "-", j+1), fmt.Sprintf("%s: %s", half.Role, half.Setting)))
		}
		sections = append(sections, view)
	}
	return sections
}

// chart is a timeline with its times as shares of its width.
type chart struct {
	Caption  string
	Duration verdict.Millis
	Lanes    []lane
	Bands    []bar
	Gap      *bar
	// Confirms and Deliveries are the points of a line, in a box of 1000 by 100. Peak is the top of that, per second.
	Confirms, Deliveries string
	Peak                 int
	Marks                []mark
}

type lane struct {
	Node string
	Bars []bar
}

// bar is placed in percent of the chart's width.
type bar struct {
	verdict.Span
	Left, Width string
	Leads       bool
}

type mark struct {
	verdict.Mark
	Anchor, Left string
}

func chartOf(s verdict.Scenario, anchor, caption string) chart {
	t := s.Timeline
	percent := func(m verdict.Millis) string {
		return fmt.Sprintf("%.2f", min(100, max(0, 100*float64(m)/float64(max(1, s.Duration)))))
	}
	barOf := func(span verdict.Span, leads bool) bar {
		return bar{span, percent(span.From), percent(span.To - span.From), leads}
	}
	c := chart{Caption: caption, Duration: s.Duration}
	for number := range min(s.Nodes, maxLanes) {
		l := lane{Node: fmt.Sprint("mq", number+1)}
		for i, span := range slices.Concat(t.Leads, t.Faults) {
			if slices.Contains(span.Nodes, l.Node) {
				l.Bars = append(l.Bars, barOf(span, i < len(t.Leads)))
			}
		}
		c.Lanes = append(c.Lanes, l)
	}
	for _, span := range t.Faults {
		c.Bands = append(c.Bands, barOf(span, false))
	}
	if t.Gap != nil {
		c.Gap = new(barOf(*t.Gap, false))
	}
	highest := slices.Max(slices.Concat(t.Confirms, t.Deliveries, []int{1}))
	width := 1000 * float64(t.Step) / float64(max(1, s.Duration))
	c.Confirms, c.Deliveries, c.Peak = steps(t.Confirms, width, highest), steps(t.Deliveries, width, highest), highest*1000/int(max(1, t.Step))
	for i, m := range t.Marks {
		c.Marks = append(c.Marks, mark{m, fmt.Sprintf("message-%s-%d", anchor, i+1), percent(m.At)})
	}
	return c
}

const maxLanes = 9

// steps draws counts on a square-root scale, so that steady traffic shows beside a surge.
func steps(counts []int, width float64, highest int) string {
	var points strings.Builder
	for i, count := range counts {
		y := 99 - 96*math.Sqrt(float64(count)/float64(highest))
		if i == 0 || count != counts[i-1] {
			fmt.Fprintf(&points, "%.0f,%.0f ", float64(i)*width, y)
		}
		if i == len(counts)-1 || count != counts[i+1] {
			fmt.Fprintf(&points, "%.0f,%.0f ", min(1000, float64(i+1)*width), y)
		}
	}
	return points.String()
}

func (b bar) Length() verdict.Millis { return b.To - b.From }
