package tap

import (
	"cmp"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
)

// flight is a publish that waits for its confirm, or a delivery for its ack.
type flight struct {
	tag uint64
	id  history.MessageID
	// A publish has a route, and the reason if it was returned. A delivery has a queue.
	route    *history.Route
	returned string
	queue    string
}

// window holds flights in the order of their tags.
type window []flight

// span finds those that an answer to tag is for. With multiple, that is all up to it, and for tag 0 all that there are.
func (w window) span(tag uint64, multiple bool) (from, to int, known bool) {
	if multiple && tag == 0 {
		return 0, len(w), true
	}
	from, known = slices.BinarySearchFunc(w, tag, func(f flight, tag uint64) int { return cmp.Compare(f.tag, tag) })
	if to = from; known {
		to++
	}
	if multiple {
		from = 0
	}
	return from, to, known
}

func (w *window) remove(from, to int) {
	if from == 0 { // as it mostly is, and then nothing has to move
		*w = (*w)[to:]
		return
	}
	*w = slices.Delete(*w, from, to)
}
