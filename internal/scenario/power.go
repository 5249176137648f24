package scenario

import (
	"context"
	"errors"

	"github.com/quorumgate/quorumgate/internal/disk"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

var powerCut = onOwnDisks(Scenario{
	Name:   "power-cut",
	Proves: "every node loses power, and all that it has not synced: the quorum queue keeps every confirmed message",
	Steps:  []Step{strike(fault.PowerCut(fault.All)), heal, countCanaries, drain},
	Shows:  []history.Proof{history.NoNodeSpared, history.UnsyncedGone, history.HealConverges, history.WritesResume},
})

var powerCutClassic = onOwnDisks(Scenario{
	Name:    "power-cut-classic",
	Proves:  "under the same cut, a durable classic queue is seen to lose confirmed persistent messages on 4.x, and loses none before",
	Setup:   Setup{Queue: classic},
	Steps:   powerCut.Steps,
	Shows:   []history.Proof{history.NoNodeSpared, history.UnsyncedGone},
	Expects: verdict.ConfirmedLost, ExpectsFrom: "4.0",
})

var powerCutLeader = onOwnDisks(Scenario{
	Name:   "power-cut-leader",
	Proves: "the leader alone loses power: the others go on, and it comes back and catches up",
	Steps:  []Step{strike(fault.PowerCut(fault.Leader)), writesGoOn, heal, countCanaries, drain},
	Shows:  []history.Proof{history.LeaderReplaced, history.UnsyncedGone, history.HealConverges, history.WritesResume},
})

var diskFull = onOwnDisks(Scenario{
	Name:   "disk-full",
	Proves: "the leader's disk fills: publishers are blocked, nothing is lost, and writes resume once there is room",
	Steps:  []Step{strike(fault.DiskFull(fault.Leader)), watch, heal, drain},
	Shows:  []history.Proof{history.PublishersBlocked, history.WritesResume},
})

func onOwnDisks(s Scenario) Scenario {
	s.OwnDisks, s.Needs, s.Live, s.Holds = true, ownDisks, true, noLoss
	return s
}

func ownDisks(r *run.Run) error {
	switch {
	case !r.Settings.Privileged:
		return errors.New("it makes loop devices as root, which QG_PRIVILEGED=true allows")
	case r.Docker.Spread() || !r.Docker.Engines[0].IsLocal():
		return errors.New("it needs a Docker engine on this very machine, and not QG_HOSTS, a remote engine, Docker Desktop or a job's container")
	}
	return disk.Available()
}

func countCanaries(ctx context.Context, p *play) error {
	return fault.CountCanaries(ctx, p.Scene, p.blow.Victims)
}
