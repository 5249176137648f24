// Package gate runs all that the settings ask of a release, as one run with one verdict.
package gate

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/app"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/phase"
	"github.com/quorumgate/quorumgate/internal/rehearse"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// defaultScenarios are one of each kind of fault, and a control. They take about a minute.
var defaultScenarios = []string{"leader-kill", "partition-leader", "majority-loss", "all-crash", "control-classic"}

// plan is this run's share of the gate.
type plan struct {
	parts       []part
	definitions []topology.File
}

// part is the jobs of one version.
type part struct {
	version config.Version
	// folder is the version, unless only an image was named.
	folder string
	names  []string
}

// draw gives the run its jobs. They depend on the settings alone, so every shard makes the same list.
func (p *plan) draw(r *run.Run) error {
	s := r.Settings
	if s.Image != "" && len(s.Versions) > 1 {
		return errors.New("QG_IMAGE is one image, and versions lists several: set only one of them")
	}
	names, err := namesOf(s)
	if err == nil && s.Definitions != "" {
		p.definitions, err = topology.Read(s.Definitions)
	}
	if err != nil {
		return err
	}
	var all, own []string
	for _, version := range s.Versions {
		share := part{version: version, folder: cmp.Or(string(version), "image")}
		for _, name := range names {
			if all = append(all, path.Join(share.folder, name)); s.Shard.Takes(len(all) - 1) {
				share.names, own = append(share.names, name), append(own, all[len(all)-1])
			}
		}
		p.parts = append(p.parts, share)
	}
	if all == nil {
		return errors.New("the gate has nothing to do: list scenarios or apps in quorumgate.yaml, or set QG_DEFINITIONS")
	}
	if s.Shard.Of > len(all) {
		return fmt.Errorf("QG_SHARD asks for %d shards, and the gate has jobs for only %d", s.Shard.Of, len(all))
	}
	if r.Scenarios = own; s.Shard.Of > 0 {
		r.Shard, r.Plan, r.Gate = s.Shard.String(), all, p.identity(s, all)
	}
	return nil
}

// identity sums up all that shards must have in common, the commit under test included where a CI service names it.
func (p *plan) identity(s config.Settings, jobs []string) string {
	sum := sha256.New()
	for _, file := range p.definitions {
		sum.Write(file.Digest[:])
	}
	fmt.Fprintln(sum, jobs, s.Shard.Of, s.Nodes, s.Image, s.Timing, s.Conf, s.MaxGap, s.UpgradeFrom, s.Waivers, s.Apps, os.Getenv("GITHUB_SHA"), os.Getenv("CI_COMMIT_SHA"))
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// namesOf lists the jobs of each version, in the order in which they run.
func namesOf(s config.Settings) (names []string, _ error) {
	if s.Definitions != "" {
		names = append(names, rehearse.AuditName)
	}
	asked := s.Scenarios
	if asked == nil {
		asked = defaultScenarios
	}
	if slices.Contains(asked, phase.Scenario) {
		names = append(names, phase.Scenario)
	}
	if asked = slices.DeleteFunc(slices.Clone(asked), func(name string) bool { return name == phase.Scenario }); len(asked) > 0 {
		selected, err := scenario.Select(strings.Join(asked, ","))
		if err != nil {
			return nil, fmt.Errorf("scenarios in quorumgate.yaml: %w", err)
		}
		for _, version := range s.Versions {
			if err := scenario.CheckSettings(selected, s.ForVersion(version)); err != nil {
				return nil, err
			}
		}
		names = append(names, scenario.Names(selected)...)
	}
	if s.Definitions != "" {
		names = append(names, rehearse.RehearsalName)
	}
	for _, a := range s.Apps {
		names = append(names, app.JobOf(a))
	}
	return names, nil
}
