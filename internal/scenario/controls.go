package scenario

import (
	"context"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/traffic"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

var controlClassic = Scenario{
	Name:      "control-classic",
	Proves:    "transient messages in a classic queue whose node crashes are seen as lost",
	Queue:     cluster.Shape{Classic: true},
	Transient: true,
	Steps:     []Step{strike(fault.Kill(fault.Leader)), heal, drain},
	Holds:     noLoss,
	Expects:   verdict.ConfirmedLost,
}

var controlOneMember = Scenario{
	Name:    "control-one-member",
	Proves:  "the messages of a one-member quorum queue whose node is destroyed are seen as lost",
	Queue:   cluster.Shape{OneMember: true},
	Steps:   []Step{strike(fault.Destroy(fault.Leader)), writeOff},
	Holds:   noLoss,
	Expects: verdict.ConfirmedLost,
}

var controlStranger = Scenario{
	Name:    "control-stranger",
	Proves:  "a message from a publisher that keeps no record is seen as unexpected",
	Steps:   []Step{smuggle, strike(fault.Pause(fault.Follower)), writesGoOn, heal, drain},
	Holds:   noLoss,
	Expects: verdict.NeverPublished,
}

var controlMinority = Scenario{
	Name:    "control-minority",
	Proves:  "a one-member quorum queue whose node is cut off is seen to confirm without a majority",
	Queue:   cluster.Shape{OneMember: true},
	Steps:   []Step{strike(fault.Partition()), watch, heal, drain},
	Holds:   noLossNorFalseConfirm,
	Expects: verdict.MinorityConfirmed,
}

var controlGap = Scenario{
	Name:    "control-gap",
	Proves:  "a one-member quorum queue whose node is frozen is seen to exceed its budget for the gap",
	Queue:   cluster.Shape{OneMember: true},
	Steps:   []Step{strike(fault.Pause(fault.Leader)), watch, heal, drain},
	Holds:   noLoss,
	MaxGap:  watchTime / 2,
	Expects: verdict.GapTooLong,
}

type unrecorded struct{}

func (unrecorded) Record(...history.Event) error { return nil }

// smuggle publishes one message behind the history's back.
func smuggle(ctx context.Context, p *play) error {
	client, err := p.client(ctx, "stranger")
	if err != nil {
		return err
	}
	client.History = unrecorded{}
	stranger := traffic.Publisher{Client: client}
	return stranger.PublishAll(ctx, 1, func(int) history.MessageID { return "smuggled" })
}
