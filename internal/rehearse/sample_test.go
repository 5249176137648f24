package rehearse

import (
	"fmt"
	"slices"
	"testing"

	"github.com/quorumgate/quorumgate/internal/topology"
)

func TestASampleHasEveryKindAndWhereItsDeadLettersGo(t *testing.T) {
	whole := &topology.Model{}
	add := func(name string, kind topology.QueueType) *topology.Queue {
		q := &topology.Queue{Ref: topology.Ref{VHost: "/", Name: name}, Type: kind}
		whole.Queues = append(whole.Queues, q)
		return q
	}
	for i := range 5000 {
		add(fmt.Sprint(i), topology.Quorum)
	}
	rare, target := add("rare", topology.Classic), whole.Queues[4000]
	rare.DeadLetter = &topology.DeadLetter{Key: &target.Name}
	part, taken := sample(whole, topology.NewRouter(whole))
	if len(part.Queues) != maxQueues || !slices.Contains(part.Queues, rare) || !slices.Contains(part.Queues, target) || taken.Kinds != 2 || taken.KindsTaken != 2 {
		t.Errorf("got %d queues, and %+v", len(part.Queues), taken)
	}
	if again, taken := sample(part, topology.NewRouter(part)); taken != nil || len(again.Queues) != maxQueues {
		t.Errorf("what fits is sampled: %+v", taken)
	}
}
