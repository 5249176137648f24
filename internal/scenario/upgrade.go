package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/exit"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/image"
)

var rollingUpgrade = Scenario{
	Name:     "rolling-upgrade",
	Proves:   "each node in turn moves from QG_UPGRADE_FROM to this version, on the same storage: no loss, and the longest gap",
	Upgrades: true,
	Live:     true,
	Steps:    []Step{enableFeatureFlags, upgradeEachNode, enableFeatureFlags, writesGoOn, drain},
	Holds:    noLoss,
	Shows:    []history.Proof{history.EveryNodeRestarted, history.EveryNodeUpgraded, history.WritesResume},
}

// CheckSettings refuses scenarios that the settings alone show cannot run.
func CheckSettings(scenarios []Scenario, s config.Settings) error {
	switch {
	case !slices.ContainsFunc(scenarios, func(s Scenario) bool { return s.Upgrades }):
		return nil
	case s.UpgradeFrom == config.Origin{}:
		return errors.New("a rolling upgrade needs QG_UPGRADE_FROM: the version or the image to start from")
	case s.UpgradeFrom.Version != "" && s.Version != "":
		return config.CheckUpgrade(s.UpgradeFrom.Version, s.Version)
	}
	return nil
}

// findOrigin returns the image to upgrade from, once both images are seen to be a pair that RabbitMQ supports.
func (r *runner) findOrigin(ctx context.Context) (origin string, err error) {
	err = r.Terminal.Step("check the upgrade", func() (string, error) {
		from := r.Settings.UpgradeFrom
		if origin, err = resolve(ctx, r.Run, image.Request{Exact: from.Image, Version: from.Version}); err != nil {
			return "", err
		}
		if err := r.Guard(ctx, r.image); err != nil {
			return "", err
		}
		var ids [2]string
		var releases [2]config.Version
		for i, name := range []string{origin, r.image} {
			if ids[i], err = r.Docker.Engines[0].ImageID(ctx, name); err == nil {
				releases[i], err = image.Release(ctx, r.Docker.Engines[0], r.Settings.Name, name)
			}
			if err != nil {
				return "", err
			}
		}
		refusal := errors.Join(config.CheckUpgrade(releases[0], releases[1]), checkVersion(r.Settings.Version, releases[1], r.image))
		if ids[0] == ids[1] {
			refusal = fmt.Errorf("QG_UPGRADE_FROM gives %s, which is the very image to upgrade to", origin)
		}
		return fmt.Sprintf("from %s (%s) to %s (%s)", releases[0], origin, releases[1], r.image), exit.With(exit.Invalid, refusal)
	})
	return origin, err
}

// enableFeatureFlags comes before an upgrade, since the next series may require them, and again after it.
func enableFeatureFlags(ctx context.Context, p *play) error {
	return p.Queue.Nodes[0].EnableFeatureFlags(ctx)
}

func upgradeEachNode(ctx context.Context, p *play) error {
	for _, node := range p.Queue.Nodes {
		before, err := p.Queue.Containers(ctx)
		if err == nil {
			err = node.AwaitSafeToStop(ctx)
		}
		if err == nil {
			err = p.take(ctx, []Step{strike(fault.Upgrade(node.Name, p.image)), writesGoOn, heal})
		}
		if err != nil {
			return err
		}
		after, err := p.Queue.Containers(ctx)
		if err != nil {
			return err
		}
		release, err := node.Version(ctx)
		if err != nil {
			return err
		}
		upgrade := &history.Upgrade{From: before[node.Name].ImageID, To: after[node.Name].ImageID, Image: p.image, Broker: string(release)}
		if err := p.History.Record(history.Event{Kind: history.Upgraded, Node: node.Name, Upgrade: upgrade}); err != nil {
			return err
		}
	}
	return nil
}
