package judge

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// stream follows the readings of a stream.
type stream struct {
	queue *queue
	// seen is the first delivery from each offset.
	seen map[int64]verdict.Example
	// from is where the latest reading means to start, and owed what it has yet to get of that which was seen before it.
	from     int64
	owed     map[int64]verdict.Example
	replayed bool
	strayed  sample
}

func (l *ledger) startReplay(e history.Event) {
	s := &l.stream
	if e.Position == nil {
		return
	}
	if s.queue == nil {
		s.queue, s.seen = l.queue(e.VHost, e.Queue), map[int64]verdict.Example{}
	}
	s.from, s.owed = *e.Position, maps.Clone(s.seen)
	maps.DeleteFunc(s.owed, func(offset int64, _ verdict.Example) bool { return offset < s.from })
	s.replayed = len(s.owed) > 0
}

func (l *ledger) deliverFromStream(e history.Event) {
	s := &l.stream
	if e.Position == nil || s.queue == nil || !l.claims(history.ReplayIsFaithful) {
		return
	}
	first, again := s.seen[*e.Position]
	if *e.Position < s.from || again && first.ID != string(e.ID) {
		s.strayed.add(l.exampleOf(e))
	}
	if delete(s.owed, *e.Position); !again {
		s.seen[*e.Position] = l.exampleOf(e)
	}
}

// replayIsFaithful holds if a stream that is read again from an offset gives the same messages at the same offsets, and none before it.
func replayIsFaithful(l *ledger) []verdict.Finding {
	const remedy = "Subscribe with x-stream-offset: without it a consumer gets only new messages. Check the stream's retention too."
	s := &l.stream
	if !s.replayed {
		return l.doubt("trouble-missed", "no reading of a stream went back to messages that were read before", runAgain)
	}
	var missed sample
	for _, offset := range slices.Sorted(maps.Keys(s.owed)) {
		if s.queue.closed() {
			missed.add(s.owed[offset])
		}
	}
	return slices.Concat(l.undrained(),
		s.strayed.damage(verdict.ReplayDiffers, s.queue, count(s.strayed.total, "message")+" came from before the offset asked for, or in another's place", remedy),
		missed.damage(verdict.ReplayDiffers, s.queue, fmt.Sprintf("a replay from offset %d left out %s", s.from, count(missed.total, "message")), remedy))
}
