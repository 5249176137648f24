package rehearse

import (
	"fmt"
	"slices"
	"testing"

	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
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
	part, taken := sample(whole, topology.NewRouter(whole), nil)
	if len(part.Queues) != maxQueues || !slices.Contains(part.Queues, rare) || !slices.Contains(part.Queues, target) || taken.Kinds != 2 || taken.KindsTaken != 2 {
		t.Errorf("got %d queues, and %+v", len(part.Queues), taken)
	}
	waived, _ := sample(whole, topology.NewRouter(whole), []verdict.Waiver{{Rule: "queue-unavailable", Subject: "?", Reason: "r"}, {Rule: "queue-unavailable", Subject: "??", Reason: "r"}, {Rule: "queue-unavailable", Subject: "???", Reason: "r"}})
	if !slices.Contains(waived.Queues, whole.Queues[1000]) {
		t.Error("queues that are waived stand in for one that is not")
	}
	if again, taken := sample(part, topology.NewRouter(part), nil); taken != nil || len(again.Queues) != maxQueues {
		t.Errorf("what fits is sampled: %+v", taken)
	}
}
