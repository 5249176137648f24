package scenario

import (
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/traffic"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// The links from the producer to the queue.

var (
	orders = Exchange{Name: "orders", Type: topology.Direct, Bindings: []Binding{{Queue: mainQueue, Key: "created"}}}
	// Every other message has a key that no binding matches.
	halfMisspelt = []Route{
		{Exchange: orders.Name, Key: "created", Reaches: []local{mainQueue}},
		{Exchange: orders.Name, Key: "craeted", Reaches: []local{mainQueue}},
	}
)

var unroutable = Scenario{
	Name:   "unroutable",
	Proves: "a publish that no binding matches is confirmed and dropped, unless it is mandatory or there is an alternate exchange",
	Steps:  []Step{publish(100), resendRefused, drain},
	Holds:  allStored,
	Halves: []Half{
		mistake("not-mandatory", "mandatory=false, and no alternate exchange", verdict.ConfirmedLost,
			Setup{Exchanges: []Exchange{orders}, Routes: halfMisspelt, Publishing: traffic.Publishing{NotMandatory: true}}),
		remedy("mandatory", "mandatory=true, and send what is returned to a queue that exists",
			Setup{Exchanges: []Exchange{orders}, Routes: halfMisspelt}, history.PublishRefused),
		remedy("alternate-exchange", "alternate-exchange on the exchange, bound to a queue", Setup{
			Others: deadQueue, Routes: halfMisspelt, Publishing: traffic.Publishing{NotMandatory: true},
			Exchanges: []Exchange{
				fanoutTo(dead),
				{Name: orders.Name, Type: orders.Type, Bindings: orders.Bindings, Arguments: broker.Table{"alternate-exchange": dead}},
			},
		}, history.SomeParked),
	},
}

var publishAndRestart = []Step{publish(100), strike(fault.Stop(fault.Leader)), heal, drain}

var transientQueue = Scenario{
	Name:   "transient-queue",
	Proves: "a queue that is not durable goes with its node's restart; a durable one stays",
	Steps:  publishAndRestart,
	Holds:  noLoss,
	Shows:  []history.Proof{history.LeaderStruck},
	Halves: []Half{
		mistake("transient", "a classic queue with durable=false", verdict.ConfirmedLost, Setup{Queue: cluster.Shape{Type: cluster.Classic, Transient: true}}),
		remedy("durable", "durable=true", Setup{Queue: classic}),
	},
}

var transientMessage = Scenario{
	Name:   "transient-message",
	Proves: "a durable classic queue drops transient messages in a restart, and keeps persistent ones",
	Steps:  publishAndRestart,
	Holds:  noLoss,
	Shows:  []history.Proof{history.LeaderStruck},
	Halves: []Half{
		mistake("transient", "delivery_mode=1, in a durable classic queue", verdict.ConfirmedLost, Setup{Queue: classic, Publishing: traffic.Publishing{Transient: true}}),
		remedy("persistent", "delivery_mode=2", Setup{Queue: classic}),
	},
}

var noConfirms = Scenario{
	Name:   "no-confirms",
	Proves: "what is sent to a dying node is gone, unless the publisher waits for confirms and resends",
	Steps:  []Step{publish(50), awaitStored, publishInto(fault.Crash(fault.Leader), 50), drain},
	Holds:  allStored,
	Shows:  []history.Proof{history.LeaderStruck, history.ConfirmUnclear},
	Halves: []Half{
		mistake("fire-and-forget", "no confirm.select", verdict.NeverStored, Setup{Publishing: traffic.Publishing{NoConfirms: true}}),
		remedy("confirms", "confirm.select, and after a reconnect resend what was not confirmed", Setup{}),
	},
}

var overflow = Scenario{
	Name:   "overflow",
	Proves: "a full queue drops its oldest confirmed messages, unless it refuses new ones and the publisher resends those",
	Steps:  []Step{offer(100), letWork, resendRefused, work, drain},
	Holds:  noLossAnd(history.SentIsStored, history.DeliveredIsHandled, history.OneEffectPerMessage),
	Halves: []Half{
		mistake("drop-head", "x-max-length=20, with the default x-overflow=drop-head", verdict.ConfirmedLost,
			Setup{Queue: with(twentyAtMost), Publishing: smallWindow}),
		remedy("reject-publish", "x-overflow=reject-publish, and resend what is nacked",
			Setup{Queue: with(twentyAtMost, broker.Table{"x-overflow": "reject-publish"}), Publishing: smallWindow}, history.PublishRefused),
	},
}

var (
	twentyAtMost = broker.Table{"x-max-length": int64(20)}
	// A quorum queue takes all that is on its way when it fills up, so a large window would never be refused.
	smallWindow = traffic.Publishing{Window: 5}
)
