package scenario

import (
	"time"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/inbox"
	"github.com/quorumgate/quorumgate/internal/traffic"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// The links from the queue to the effect.

var diesBeforeWork = []traffic.Moment{traffic.BeforeWork}

var autoAck = Scenario{
	Name:   "auto-ack",
	Proves: "auto-acked deliveries die with their consumer; those that wait for a manual ack come back",
	Steps:  []Step{publish(100), hold, work, drain},
	Holds:  oneEffectEach,
	Shows:  []history.Proof{history.ConsumerCutOff},
	Halves: []Half{
		mistake("auto-ack", "no-ack=true", verdict.EffectMissing, Setup{Working: traffic.Working{AutoAck: true, Deaths: diesBeforeWork}}),
		remedy("manual-ack", "no-ack=false, and ack after the work", Setup{Working: traffic.Working{Deaths: diesBeforeWork}}),
	},
}

var rejecting = traffic.Working{Failures: always, OnFailure: traffic.Reject}

var rejectNoDLX = Scenario{
	Name:   "reject-no-dlx",
	Proves: "a rejected message is dropped, unless its dead-letter exchange exists and leads to a queue",
	Steps:  []Step{publish(100), work, drain},
	Holds:  oneEffectEach,
	Shows:  []history.Proof{history.SomeWorkFailed},
	Halves: []Half{
		mistake("no-exchange", "no x-dead-letter-exchange", verdict.EffectMissing, Setup{Working: rejecting}),
		mistake("undeclared-exchange", "an x-dead-letter-exchange that nobody declared", verdict.EffectMissing, Setup{Queue: with(toDead), Working: rejecting}),
		remedy("dead-letter-queue", "an x-dead-letter-exchange that is declared, and bound to a queue",
			Setup{Queue: with(toDead), Others: deadQueue, Exchanges: deadExchange, Working: rejecting}, history.SomeParked),
	},
}

var loneDeadQueue = []Queue{{Name: dead, Purpose: parking, Shape: oneMember}}

var deadLetterOutage = Scenario{
	Name:   "dead-letter-outage",
	Proves: "dead letters are dropped while their queue is away, unless they are sent at least once",
	Steps:  []Step{leadFromMajority, publish(100), strike(fault.Stop(fault.Last)), work, heal, drain},
	Holds:  oneEffectEach,
	Shows:  []history.Proof{history.TargetAway},
	Halves: []Half{
		mistake("at-most-once", "the default x-dead-letter-strategy=at-most-once", verdict.EffectMissing,
			Setup{Queue: with(toDead), Others: loneDeadQueue, Exchanges: deadExchange, Working: rejecting}),
		remedy("at-least-once", "x-dead-letter-strategy=at-least-once, with x-overflow=reject-publish",
			Setup{Queue: with(toDead, atLeastOnce), Others: loneDeadQueue, Exchanges: deadExchange, Working: rejecting}, history.SomeParked),
	},
}

var (
	requeueing = traffic.Working{Failures: always, OnFailure: traffic.Requeue}
	maxRetries = broker.Table{"x-max-retries": int64(3)}
)

var poison = Scenario{
	Name:        "poison",
	Proves:      "a message that always fails comes back for ever or is dropped, unless a delivery limit parks it",
	Steps:       []Step{publish(10), work, drain},
	Holds:       noLossAnd(history.PoisonIsParked, history.OneEffectPerMessage),
	Shows:       []history.Proof{history.SomeWorkFailed},
	MaxAttempts: 4,
	Halves: []Half{
		mistake("classic", "x-max-retries=3 on a classic queue", verdict.PoisonUnparked,
			Setup{Queue: cluster.Shape{Type: cluster.Classic, Arguments: maxRetries}, Working: requeueing}),
		mistake("default-limit", "x-max-retries=3 on a quorum queue, with the default delivery limit", verdict.PoisonUnparked,
			Setup{Queue: cluster.Shape{StockLimit: true, Arguments: maxRetries}, Working: requeueing}),
		remedy("delivery-limit", "x-delivery-limit=3 and a dead-letter queue; requeue with basic.reject", Setup{
			Queue: with(toDead, broker.Table{"x-delivery-limit": int64(3)}), Others: deadQueue, Exchanges: deadExchange, Working: requeueing,
		}, history.SomeParked),
	},
}

// retrying fails once on each troubled message, and dies in the middle of its first retry.
func retrying(by traffic.Reaction) traffic.Working {
	return traffic.Working{Failures: 1, OnFailure: by, Deaths: []traffic.Moment{traffic.MidRetry}}
}

var retryCrash = Scenario{
	Name:   "retry-crash",
	Proves: "a retry that only a consumer's timer knows of dies with it; one that the broker holds does not",
	Steps:  []Step{publish(20), work, drain},
	Holds:  oneEffectEach,
	Shows:  []history.Proof{history.SomeWorkFailed, history.ConsumerCutOff},
	Halves: []Half{
		mistake("timer", "let go of the message first, and republish it from a timer", verdict.EffectMissing, Setup{Working: retrying(traffic.RejectThenRepublish)}),
		remedy("republish-first", "a republish that is confirmed before the ack", Setup{Working: retrying(traffic.RepublishThenAck)}),
		remedy("delay-queue", "a reject into a queue with x-message-ttl, which dead-letters it back", Setup{
			Queue: with(broker.Table{"x-dead-letter-exchange": local("wait")}, atLeastOnce), Working: retrying(traffic.Reject),
			Others: []Queue{delayQueue("wait", 100*time.Millisecond)}, Exchanges: []Exchange{fanoutTo("wait")},
		}),
	},
}

// dying is a consumer that dies right after an effect, and then again just before the ack.
func dying(guard inbox.Guard) Setup {
	return Setup{Working: traffic.Working{Guard: guard, Deaths: []traffic.Moment{traffic.AfterEffect, traffic.BeforeAck}}}
}

// resending is a publisher that misses its confirms, and so sends everything twice.
func resending(guard inbox.Guard) Setup {
	return Setup{Unheard: true, Working: traffic.Working{Guard: guard}}
}

var duplicateEffect = Scenario{
	Name:   "duplicate-effect",
	Proves: "a redelivery or a resend doubles an effect, unless its id is written in the same transaction",
	Steps:  []Step{publish(20), work, drain},
	Holds:  oneEffectEach,
	Shows:  []history.Proof{history.DeliveredTwice},
	Halves: []Half{
		mistake("consumer-dies", "no guard; the consumer dies between effect and ack", verdict.EffectDoubled, dying(inbox.Unguarded)),
		mistake("publisher-resends", "no guard; the publisher resends after an unclear confirm", verdict.EffectDoubled, resending(inbox.Unguarded)),
		mistake("check-act-mark", "check the id, act, then mark the id; the consumer dies", verdict.EffectDoubled, dying(inbox.CheckActMark)),
		remedy("inbox-consumer-dies", "id and effect in one transaction; the consumer dies", dying(inbox.Transactional), history.ConsumerCutOff),
		remedy("inbox-publisher-resends", "id and effect in one transaction; the publisher resends", resending(inbox.Transactional), history.ConfirmUnclear),
	},
}
