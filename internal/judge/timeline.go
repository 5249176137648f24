package judge

import (
	"cmp"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const (
	maxBuckets                  = 160
	shortestStep history.Offset = 10_000
	// marksEach is how many messages are marked for each finding, and of the duplicates.
	marksEach = 5
	maxMarks  = 40
)

// course gathers what a timeline shows, in constant space.
type course struct {
	step, end            history.Offset
	confirms, deliveries [maxBuckets]int
	// leads holds each change of leader. An empty one means that none is known.
	leads      []lead
	duplicates sample
}

type lead struct {
	at   history.Offset
	node quorum.Node
}

func (l *ledger) followCourse(e history.Event) {
	c := &l.course
	c.step, c.end = cmp.Or(c.step, shortestStep), max(c.end, e.At)
	for c.end/c.step >= maxBuckets {
		c.step, c.confirms, c.deliveries = 2*c.step, halved(c.confirms), halved(c.deliveries)
	}
	switch bucket := max(0, e.At) / c.step; e.Kind {
	case history.Confirm:
		c.confirms[bucket]++
	case history.Deliver:
		c.deliveries[bucket]++
	default:
		l.followLead(e)
	}
}

func halved(counts [maxBuckets]int) (merged [maxBuckets]int) {
	for i, count := range counts {
		merged[i/2] += count
	}
	return merged
}

// followLead follows the first queue, unless the scenario has many of equal rank.
func (l *ledger) followLead(e history.Event) {
	if e.Raft == nil || len(l.queues) == 0 || e.Queue != l.queues[0].name || l.claims(history.QueuesSurvive) {
		return
	}
	now := lead{e.At, e.Raft.Leader}
	switch f := l.lastFault(); {
	case e.Kind == history.Inject && !e.Fault.Kind.Blocks() && slices.Contains(e.Fault.Nodes, now.node):
		l.course.leads, now.node = append(l.course.leads, now), ""
	case e.Kind == history.Effect && f != nil && f.election > 0:
		now.at = f.at + f.election
	}
	l.course.leads = append(l.course.leads, now)
}

func (l *ledger) timeline(findings []verdict.Finding) verdict.Timeline {
	c := &l.course
	if c.step == 0 || l.isAudit() {
		return verdict.Timeline{}
	}
	buckets := c.end/c.step + 1
	t := verdict.Timeline{Step: millis(c.step), Confirms: c.confirms[:buckets], Deliveries: c.deliveries[:buckets], Marks: l.marks(findings)}
	for _, f := range l.faults {
		to := c.end
		if f.heal != nil {
			to = cmp.Or(f.heal.restored, f.heal.at)
		}
		t.Faults = append(t.Faults, verdict.Span{From: millis(f.at), To: millis(to), Label: string(f.Kind), Nodes: f.summary().Nodes})
	}
	leads := slices.CompactFunc(slices.Clone(c.leads), func(a, b lead) bool { return a.node == b.node })
	leads = append(leads, lead{at: c.end})
	for i, now := range leads {
		if now.node != "" {
			to := leads[i+1].at
			t.Leads = append(t.Leads, verdict.Span{From: millis(now.at), To: millis(to), Label: "leads", Nodes: []string{string(now.node)}})
		}
	}
	if gap := l.gaps.overall; l.gaps.measured {
		t.Gap = &verdict.Span{From: millis(gap.longestSince), To: millis(gap.longestSince + gap.longest), Label: "no confirm"}
	}
	return t
}

func (l *ledger) marks(findings []verdict.Finding) (marks []verdict.Mark) {
	add := func(examples []verdict.Example, label string, harmed bool) {
		for _, e := range examples[:min(len(examples), marksEach, maxMarks-len(marks))] {
			if !slices.ContainsFunc(marks, func(m verdict.Mark) bool { return m.ID == e.ID }) {
				marks = append(marks, verdict.Mark{ID: e.ID, At: verdict.Millis(e.Time.Sub(l.header.Started).Milliseconds()), Label: label, Harmed: harmed})
			}
		}
	}
	for _, f := range findings {
		add(f.Examples, string(f.Rule), true)
	}
	add(l.course.duplicates.examples, "delivered twice", false)
	return marks
}
