package scenario

import (
	"fmt"
	"time"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// failover is what every pattern must show, besides its own proofs.
func failover(more ...history.Proof) []history.Proof {
	return append([]history.Proof{history.LeaderReplaced, history.DrainedBySurvivors}, more...)
}

// The three queues of routing.
const (
	red         = mainQueue
	green local = "green"
	blue  local = "blue"
)

var routed = Setup{
	Others: []Queue{{Name: green}, {Name: blue}},
	Exchanges: []Exchange{
		{Name: "direct", Type: topology.Direct, Bindings: []Binding{{Queue: red, Key: "one"}, {Queue: green, Key: "two"}, {Queue: blue, Key: "two"}}},
		{Name: "fanout", Type: topology.Fanout, Bindings: []Binding{{Queue: red, Key: "a"}, {Queue: red, Key: "b"}, {Queue: green}}},
		{Name: "topic", Type: topology.Topic, Bindings: []Binding{
			{Queue: red, Key: "order.*"}, {Queue: green, Key: "order.#"}, {Queue: green, Key: "*.paid"}, {Queue: blue, Key: "#.eu"},
		}},
		{Name: "headers", Type: topology.Headers, Bindings: []Binding{
			{Queue: red, Headers: broker.Table{"x-match": "all", "type": "order", "region": "eu"}},
			{Queue: green, Headers: broker.Table{"x-match": "any", "type": "order", "region": "eu"}},
			{Queue: green, Headers: broker.Table{"x-match": "all", "type": "order"}},
		}},
	},
	Routes: []Route{
		{Exchange: "direct", Key: "one", Reaches: []local{red}},
		{Exchange: "direct", Key: "two", Reaches: []local{green, blue}},
		{Exchange: "direct", Key: "three"},
		{Exchange: "fanout", Key: "any", Reaches: []local{red, green}}, // red by two bindings
		{Exchange: "topic", Key: "order", Reaches: []local{green}},
		{Exchange: "topic", Key: "order.paid", Reaches: []local{red, green}}, // green by two
		{Exchange: "topic", Key: "order.paid.eu", Reaches: []local{green, blue}},
		{Exchange: "topic", Key: "eu", Reaches: []local{blue}},
		{Exchange: "topic", Key: "refund.paid.us"},
		{Exchange: "headers", Headers: broker.Table{"type": "order", "region": "eu"}, Reaches: []local{red, green}}, // green by two
		{Exchange: "headers", Headers: broker.Table{"type": "refund", "region": "eu"}, Reaches: []local{green}},
		{Exchange: "headers", Headers: broker.Table{"type": "refund", "region": "us"}},
	},
}

var routing = Scenario{
	Name:   "routing",
	Proves: "direct, fanout, topic and headers exchanges put each message in exactly its queues, once",
	Setup:  routed,
	Steps:  []Step{publish(120), killLeader, publish(120), drain},
	Holds:  noLossAnd(history.RoutedExactly, history.SentIsStored),
	Shows:  failover(),
}

var prefetch = Scenario{
	Name:   "prefetch",
	Proves: "a consumer never holds more than its limit, and what it held comes back",
	Setup:  Setup{Working: traffic.Working{Prefetch: 10}},
	// The worker loses its connection with the leader. The bystander keeps its own, and what it holds.
	Steps: []Step{publish(200), startBystander, workOn(25), killLeader, workOn(25), releaseBystander, work, drain},
	Holds: noLossAnd(history.PrefetchHolds, history.DeliveredIsHandled, history.OneEffectPerMessage),
	Shows: failover(history.ConsumerCutOff),
}

var growingDelays = []time.Duration{250 * time.Millisecond, 750 * time.Millisecond, 2250 * time.Millisecond}

// backingOff sends a message that fails through a delay queue for each retry, and then parks it.
func backingOff(delays ...time.Duration) Setup {
	setup := Setup{Working: traffic.Working{Failures: always, OnFailure: traffic.RepublishThenAck}}
	for i, after := range delays {
		setup.Others = append(setup.Others, delayQueue(local(fmt.Sprint("wait-", i+1)), after))
	}
	setup.Others = append(setup.Others, deadQueue...)
	return setup
}

var retryBackoff = Scenario{
	Name:   "retry-backoff",
	Proves: "retry delays grow as set, attempts are counted, and the last failure is parked",
	Setup:  backingOff(growingDelays...),
	// The first batch shows the delays undisturbed.
	Steps:  []Step{publish(10), work, publish(10), letWork, awaitLastDelay, killLeader, work, drain},
	Holds:  noLossAnd(history.RetriesBackOff, history.DeliveredIsHandled, history.OneEffectPerMessage),
	Shows:  failover(history.RetriesSpanFault),
	Delays: growingDelays,
}

var deadLetterReplay = Scenario{
	Name:   "dead-letter-replay",
	Proves: "parked messages return to their queue, with none lost",
	Setup:  Setup{Queue: with(toDead, atLeastOnce), Others: deadQueue, Exchanges: deadExchange, Working: rejecting},
	Steps:  []Step{publish(200), work, startMover, workOn(20), killLeader, work, drain},
	Holds:  oneEffectEach,
	Shows:  failover(history.ParkedReturn, history.ConsumerCutOff),
}

var stream = cluster.Shape{Type: cluster.Stream}

var streamReplay = Scenario{
	Name:   "stream-replay",
	Proves: "a stream's past events can be read again from an offset",
	Setup:  Setup{Queue: stream},
	Steps:  []Step{publish(100), readStream(40), publish(50), killLeader, publish(50), drain},
	Holds:  noLossAnd(history.ReplayIsFaithful),
	Shows:  failover(),
}

var monitored = Setup{
	Queue: with(toDead, atLeastOnce), Others: deadQueue, Exchanges: deadExchange,
	Working: traffic.Working{Prefetch: 10, Failures: always, OnFailure: traffic.Reject},
}

var metrics = Scenario{
	Name:   "metrics",
	Proves: "the management API's ready, unacked and dead-letter figures agree with the history",
	Setup:  monitored,
	// Each figure but unacked differs after the fault, so that a stale one cannot pass.
	Steps: []Step{publish(100), workOn(30), readMetrics, killLeader, publish(50), workOn(30), readMetrics, work, drain},
	Holds: noLossAnd(history.MetricsAgree, history.DeliveredIsHandled, history.OneEffectPerMessage),
	Shows: failover(),
}
