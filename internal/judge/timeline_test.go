package judge_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func TestATimelineShowsWhoLedAndWhoWasAway(t *testing.T) {
	s := partition().drop(history.Deliver, "during")
	timeline := s.judge().Timeline
	want := []verdict.Span{{From: 5, To: 3013, Label: "partition", Nodes: []string{"mq1"}}}
	if diff := cmp.Diff(want, timeline.Faults); diff != "" {
		t.Errorf("faults (-want +got):\n%s", diff)
	}
	if last := timeline.Leads[len(timeline.Leads)-1]; last.Nodes[0] != "mq2" || last.From != 1007 {
		t.Errorf("leads: %+v", timeline.Leads)
	}
	if marks := timeline.Marks; len(marks) != 1 || marks[0].ID != "during" || marks[0].Label != "confirmed-lost" {
		t.Errorf("marks: %+v", marks)
	}
}

func TestATimelineDoesNotGrowWithTheMessages(t *testing.T) {
	const messages = 50_000
	s := newStory()
	for i := range messages {
		s.tell(sent(history.MessageID(fmt.Sprint(i)))...)
	}
	timeline, confirms := s.drain("mq2", "mq3").judge().Timeline, 0
	for _, count := range timeline.Confirms {
		confirms += count
	}
	if confirms != messages+1 || len(timeline.Confirms) > 160 || len(timeline.Marks) > 40 {
		t.Errorf("got %d confirms in %d steps, and %d marks", confirms, len(timeline.Confirms), len(timeline.Marks))
	}
}
