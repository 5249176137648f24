package scenario

import (
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/traffic"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// byQueueType makes a variant of the set-up for each type, in which all its queues have that type.
// Quorum comes last, since the brokers give its memory back only slowly.
func byQueueType(setup Setup) (variants []Half) {
	for _, kind := range []cluster.QueueType{cluster.Classic, cluster.Mirrored, cluster.Stream, cluster.Quorum} {
		setup.Queue.Type, setup.Others = kind, slices.Clone(setup.Others)
		for i := range setup.Others {
			setup.Others[i].Shape.Type = kind
		}
		variants = append(variants, Half{history.Half{Name: string(kind), Role: verdict.Variant, Setting: string(kind) + " queues"}, setup})
	}
	return variants
}

var oneKiB = Setup{Publishing: traffic.Publishing{BodySize: 1 << 10}}

var confirmCost = Scenario{
	Name:   "confirm-cost",
	Proves: "confirm latency and throughput, by queue type",
	Halves: byQueueType(oneKiB),
	Steps:  []Step{publish(100), timeConfirms(1000), timeThroughput(20_000), drain},
	Holds:  noLoss,
}

// fannedOut has a route to one queue, and a route to ten. Its bodies are large enough for classic queues to share them.
func fannedOut() Setup {
	setup := Setup{Publishing: traffic.Publishing{BodySize: 8 << 10}}
	all, bindings := []local{mainQueue}, []Binding{{Queue: mainQueue, Key: "one"}, {Queue: mainQueue, Key: "ten"}}
	for i := 2; i <= 10; i++ {
		name := local(fmt.Sprint(i))
		setup.Others, all, bindings = append(setup.Others, Queue{Name: name}), append(all, name), append(bindings, Binding{Queue: name, Key: "ten"})
	}
	setup.Exchanges = []Exchange{{Name: "fan", Type: topology.Direct, Bindings: bindings}}
	setup.Routes = []Route{{Exchange: "fan", Key: "one", Reaches: all[:1]}, {Exchange: "fan", Key: "ten", Reaches: all}}
	return setup
}

var diskCost = Scenario{
	Name:   "disk-cost",
	Proves: "bytes written per byte published, with a fanout to 1 and to 10 queues, by queue type",
	Halves: byQueueType(fannedOut()),
	Steps:  []Step{weighWrites(500), drain},
	Holds:  noLoss,
}

var memoryCost = Scenario{
	Name:   "memory-cost",
	Proves: "memory under a growing backlog, by queue type",
	Halves: byQueueType(oneKiB),
	Steps:  []Step{weighBacklog(10_000, 20_000, 40_000), drain},
	Holds:  noLoss,
}

var memoryAlarm = Scenario{
	Name:   "memory-alarm",
	Proves: "one node's memory alarm blocks all publishers; the run does not hang, and nothing is lost",
	Live:   true,
	Steps:  []Step{strike(fault.MemoryAlarm(fault.Follower)), flood, heal, drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.PublishersBlocked, history.WritesResume},
}
