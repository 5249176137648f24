package scenario

import (
	"context"

	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/traffic"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

var controlClassic = Scenario{
	Name:    "control-classic",
	Proves:  "transient messages in a classic queue whose node crashes are seen as lost",
	Setup:   Setup{Queue: classic, Publishing: traffic.Publishing{Transient: true}},
	Live:    true,
	Steps:   []Step{strike(fault.Kill(fault.Leader)), heal, drain},
	Holds:   noLoss,
	Expects: verdict.ConfirmedLost,
}

var controlOneMember = Scenario{
	Name:    "control-one-member",
	Proves:  "the messages of a one-member quorum queue whose node is destroyed are seen as lost",
	Setup:   Setup{Queue: oneMember},
	Live:    true,
	Steps:   []Step{strike(fault.Destroy(fault.Leader)), writeOff},
	Holds:   noLoss,
	Expects: verdict.ConfirmedLost,
}

var controlStranger = Scenario{
	Name:    "control-stranger",
	Proves:  "a message from a publisher that keeps no record is seen as unexpected",
	Live:    true,
	Steps:   []Step{smuggle, strike(fault.Pause(fault.Follower)), writesGoOn, heal, drain},
	Holds:   noLoss,
	Expects: verdict.NeverPublished,
}

var controlMinority = Scenario{
	Name:    "control-minority",
	Proves:  "a one-member quorum queue whose node is cut off is seen to confirm without a majority",
	Setup:   Setup{Queue: oneMember},
	Live:    true,
	Steps:   []Step{strike(fault.Partition()), watch, heal, drain},
	Holds:   noLossNorFalseConfirm,
	Expects: verdict.MinorityConfirmed,
}

var controlGap = Scenario{
	Name:    "control-gap",
	Proves:  "a one-member quorum queue whose node is frozen is seen to exceed its budget for the gap",
	Setup:   Setup{Queue: oneMember},
	Live:    true,
	Steps:   []Step{strike(fault.Pause(fault.Leader)), watch, heal, drain},
	Holds:   noLoss,
	MaxGap:  watchTime / 2,
	Expects: verdict.GapTooLong,
}

var controlRouting = Scenario{
	Name:   "control-routing",
	Proves: "a binding that nobody meant to be there is seen to misroute",
	Setup: Setup{
		Others: []Queue{{Name: green}}, Routes: []Route{{Exchange: "topic", Key: "order.paid", Reaches: []local{red}}},
		Exchanges: []Exchange{{Name: "topic", Type: topology.Topic, Bindings: []Binding{{Queue: red, Key: "order.*"}, {Queue: green, Key: "#"}}}},
	},
	Steps:   []Step{publish(20), drain},
	Holds:   routing.Holds,
	Expects: verdict.Misrouted,
}

var controlPrefetch = Scenario{
	Name:    "control-prefetch",
	Proves:  "a consumer that does not send basic.qos is seen to hold more than its limit",
	Setup:   Setup{Working: traffic.Working{Prefetch: 10, ForgetsPrefetch: true}},
	Steps:   []Step{publish(50), hold, work, drain},
	Holds:   prefetch.Holds,
	Expects: verdict.PrefetchExceeded,
}

var controlBackoff = Scenario{
	Name:    "control-backoff",
	Proves:  "delay queues that all have the first delay are seen to retry too soon",
	Setup:   backingOff(growingDelays[0], growingDelays[0], growingDelays[0]),
	Steps:   []Step{publish(10), work, drain},
	Holds:   retryBackoff.Holds,
	Delays:  growingDelays,
	Expects: verdict.BackoffBroken,
}

var controlReplay = Scenario{
	Name:    "control-replay",
	Proves:  "a reader that does not send x-stream-offset is seen to miss the past",
	Setup:   Setup{Queue: stream, ForgetsOffset: true},
	Steps:   []Step{publish(100), readStream(40), drain},
	Holds:   streamReplay.Holds,
	Expects: verdict.ReplayDiffers,
}

var controlMetrics = Scenario{
	Name:    "control-metrics",
	Proves:  "a message from a publisher that keeps no record is seen in the broker's figures",
	Setup:   monitored,
	Steps:   []Step{publish(50), smuggle, workOn(10), readMetrics, drain},
	Holds:   []history.Guarantee{history.ConfirmedIsDelivered, history.MetricsAgree},
	Expects: verdict.MetricsDisagree,
}

type unrecorded struct{}

func (unrecorded) Record(...history.Event) error { return nil }

// smuggle publishes one message behind the history's back.
func smuggle(ctx context.Context, p *play) error {
	client, err := p.Client(ctx, "stranger")
	if err != nil {
		return err
	}
	client.History = unrecorded{}
	stranger := traffic.Publisher{Client: client}
	return stranger.PublishAll(ctx, 1, func(int) history.MessageID { return "smuggled" })
}
