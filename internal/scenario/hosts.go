package scenario

import (
	"context"
	"errors"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
)

var hostLoss = Scenario{
	Name:   "host-loss",
	Proves: "the leader's whole host drops off the network: the majority goes on, nothing is lost, and the node catches up when it returns",
	Needs:  hostCommands,
	Live:   true,
	Steps:  []Step{loseHost, writesGoOn, heal, drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.LeaderReplaced, history.WritesResume, history.HealConverges},
}

func hostCommands(r *run.Run) error {
	switch {
	case len(r.Settings.Hosts) < 2:
		return errors.New("it needs two engines or more in QG_HOSTS")
	case r.Settings.HostCut == "" || r.Settings.HostRestore == "":
		return errors.New("it needs your commands to cut off a host and to bring it back, in QG_HOST_CUT and QG_HOST_RESTORE")
	}
	return nil
}

func loseHost(ctx context.Context, p *play) error {
	host, nodes := p.Queue.LastHost()
	if err := p.leadFrom(ctx, nodes); err != nil {
		return err
	}
	p.note("cutting off " + host.Host + ", and then bringing it back")
	return strike(p.hostSwitch.Loss())(ctx, p)
}
