package judge_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func TestMain(m *testing.M) {
	// Defaults, which -rapid.seed and -rapid.checks on the command line replace.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// lives are all that a correct broker may do with one message.
func lives(id history.MessageID) [][]history.Event {
	publish, confirm := message(history.Publish, id), message(history.Confirm, id)
	refuse, unknown := message(history.Refuse, id), message(history.Unknown, id)
	deliver, ack := message(history.Deliver, id), message(history.Ack, id)
	return [][]history.Event{
		{publish, confirm, deliver, ack},
		{publish, deliver, ack, confirm},
		{publish, confirm, deliver, deliver, ack},
		{publish, confirm, deliver, ack, deliver, ack},
		{publish, unknown},
		{publish, unknown, deliver, ack},
		{publish, unknown, resent(publish), resent(confirm), resent(deliver), ack},
		{publish, unknown, resent(publish), deliver, resent(confirm), resent(deliver), ack},
		{publish, refuse},
		{publish, refuse, deliver, ack},
	}
}

// soundStory interleaves the lives of messages with a failover. It also returns the ids that were confirmed.
func soundStory(t *rapid.T) (s *story, confirmed []history.MessageID) {
	s = newStory()
	s.header.Cluster.Nodes = rapid.SampledFrom([]int{3, 5, 7}).Draw(t, "nodes")
	stop := inject(rapid.SampledFrom([]history.FaultKind{history.Stop, history.Kill}).Draw(t, "fault"), raft("mq1", 1), "mq1")
	threads := [][]history.Event{slices.Concat(sent("stake"), []history.Event{stop, effect(raft("mq2", 2))}, read("stake"))}
	for i := range rapid.IntRange(0, 20).Draw(t, "messages") {
		threads = append(threads, rapid.SampledFrom(lives(history.MessageID(fmt.Sprint("m", i)))).Draw(t, "life"))
	}
	for len(threads) > 0 {
		i := rapid.IntRange(0, len(threads)-1).Draw(t, "next")
		next := threads[i][0]
		s.tell(next)
		if next.Kind == history.Confirm {
			confirmed = append(confirmed, next.ID)
		}
		if threads[i] = threads[i][1:]; len(threads[i]) == 0 {
			threads = slices.Delete(threads, i, i+1)
		}
	}
	var up []quorum.Node
	for i := range rapid.IntRange(quorum.Majority(s.header.Cluster.Nodes), s.header.Cluster.Nodes-1).Draw(t, "up") {
		up = append(up, quorum.Node(fmt.Sprint("mq", i+2)))
	}
	return s.drain(up...), confirmed
}

func TestAnySoundHistoryPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, confirmed := soundStory(t)
		v := s.judge()
		deliveries := len(slices.DeleteFunc(s.events, func(e history.Event) bool { return e.Kind != history.Deliver }))
		if c := v.Counts; v.Outcome != verdict.Pass || c.Confirmed != len(confirmed)+1 || c.Delivered+c.Duplicated != deliveries {
			t.Fatalf("got %s by %v, with %+v for %d confirms and %d deliveries", v.Outcome, rules(v), c, len(confirmed)+1, deliveries)
		}
	})
}

func TestEachSingleCorruptionIsCaught(t *testing.T) {
	type corrupt func(t *rapid.T, s *story, victim history.MessageID)
	anywhere := func(t *rapid.T, s *story) int { return rapid.IntRange(0, len(s.events)-1).Draw(t, "place") }
	without := func(kind history.Kind) corrupt {
		return func(_ *rapid.T, s *story, _ history.MessageID) { s.drop(kind, "") }
	}
	corruptions := map[string]struct {
		corrupt
		want verdict.Outcome
	}{
		"lose a message":   {func(_ *rapid.T, s *story, id history.MessageID) { s.drop(history.Deliver, id) }, verdict.Fail},
		"forget a publish": {func(_ *rapid.T, s *story, id history.MessageID) { s.drop(history.Publish, id) }, verdict.Fail},
		"change a body":    {func(_ *rapid.T, s *story, id history.MessageID) { s.events[s.index(history.Deliver, id)].Digest++ }, verdict.Fail},
		"change an id":     {func(_ *rapid.T, s *story, id history.MessageID) { s.events[s.index(history.Deliver, id)].ID += "x" }, verdict.Fail},
		"add a stranger": {func(t *rapid.T, s *story, _ history.MessageID) {
			s.events = slices.Insert(s.events, anywhere(t, s), message(history.Deliver, "stranger"))
		}, verdict.Fail},
		"cut it off":      {func(t *rapid.T, s *story, _ history.MessageID) { s.events = s.events[:anywhere(t, s)] }, verdict.Inconclusive},
		"drop the fault":  {without(history.Inject), verdict.Inconclusive},
		"drop the effect": {without(history.Effect), verdict.Inconclusive},
		"drop the drain":  {without(history.Drained), verdict.Inconclusive},
	}
	for _, name := range slices.Sorted(maps.Keys(corruptions)) {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			s, confirmed := soundStory(t)
			corruptions[name].corrupt(t, s, rapid.SampledFrom(confirmed).Draw(t, "victim"))
			if v := s.judge(); v.Outcome != corruptions[name].want {
				t.Fatalf("got %s by %v, want %s", v.Outcome, rules(v), corruptions[name].want)
			}
		}))
	}
}
