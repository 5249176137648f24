package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
)

// The claims that many scenarios share.
var (
	noLoss                = []history.Guarantee{history.ConfirmedIsDelivered, history.NothingUnexpected}
	noLossNorFalseConfirm = noLossAnd(history.MinorityConfirmsNothing)
	allStored             = noLossAnd(history.SentIsStored)
	oneEffectEach         = noLossAnd(history.DeliveredIsHandled, history.OneEffectPerMessage)
)

func noLossAnd(more ...history.Guarantee) []history.Guarantee { return slices.Concat(noLoss, more) }

// The queues and exchanges that many share.
var (
	classic   = cluster.Shape{Type: cluster.Classic}
	oneMember = cluster.Shape{Members: 1}

	deadQueue    = []Queue{{Name: dead, Purpose: parking}}
	deadExchange = []Exchange{fanoutTo(dead)}
	// toDead and atLeastOnce are arguments.
	toDead      = broker.Table{"x-dead-letter-exchange": dead}
	atLeastOnce = broker.Table{"x-dead-letter-strategy": "at-least-once", "x-overflow": "reject-publish"}
)

const dead local = "dead"

// always is more failures than any broker's limit. The work does succeed after that, so that a run ends.
const always = 50

// with is a quorum queue with all these arguments.
func with(arguments ...broker.Table) cluster.Shape {
	shape := cluster.Shape{Arguments: broker.Table{}}
	for _, more := range arguments {
		maps.Copy(shape.Arguments, more)
	}
	return shape
}

// delayQueue gives each message back to the main queue after a while.
func delayQueue(name local, after time.Duration) Queue {
	back := broker.Table{"x-message-ttl": after.Milliseconds(), "x-dead-letter-exchange": "", "x-dead-letter-routing-key": mainQueue}
	return Queue{Name: name, Purpose: delay, Shape: with(back, atLeastOnce)}
}
