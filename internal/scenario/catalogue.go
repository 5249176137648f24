package scenario

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/report"
	"github.com/quorumgate/quorumgate/internal/suggest"
)

// Group is scenarios that can be asked for by one name.
type Group struct {
	Name, Proves string
	Scenarios    []Scenario
}

// Catalogue is every scenario. In a group, those that use a cluster up come last.
var Catalogue = []Group{
	{"faults", "confirmed messages outlive faults under live traffic", []Scenario{
		leaderStop, leaderKill, leaderPause, followerKill, minorityLoss, majorityLoss, partitionLeader, partitionFollower,
		leaderReturns, rollingRestart, allCrash, random, majorityGone, singleRestart,
	}},
	{"controls", "the judge sees damage: each is set up wrongly, and passes only if its rule fires", []Scenario{
		controlClassic, controlStranger, controlMinority, controlGap,
		controlRouting, controlPrefetch, controlBackoff, controlReplay, controlMetrics, controlOneMember,
	}},
	{"chain", "each way to lose a message between producer and effect does damage, and its remedy none", []Scenario{
		unroutable, transientQueue, transientMessage, noConfirms, autoAck, rejectNoDLX, deadLetterOutage, overflow, poison, retryCrash, duplicateEffect,
	}},
	{"patterns", "what event-driven systems rely on holds across a leader failure", []Scenario{
		routing, prefetch, retryBackoff, deadLetterReplay, streamReplay, metrics,
	}},
	{"costs", "what each queue type costs: reported, not judged", []Scenario{
		confirmCost, diskCost, memoryCost, memoryAlarm,
	}},
	{"power", "what is not synced is lost, and disks fill: with QG_PRIVILEGED=true", []Scenario{powerCut, powerCutClassic, powerCutLeader, diskFull}},
	{"hosts", "a whole host fails: with QG_HOSTS", []Scenario{hostLoss}},
	{"upgrades", "a cluster moves to another release under live traffic", []Scenario{rollingUpgrade}},
}

// List prints the catalogue.
func List() {
	var rows [][]string
	for _, group := range Catalogue {
		rows = append(rows, []string{group.Name, "(group) " + group.Proves})
		for _, s := range group.Scenarios {
			rows = append(rows, []string{"  " + s.Name, s.Proves})
		}
	}
	report.NewTerminal(os.Stdout).Table(rows)
}

// Select returns the scenarios of a comma-separated list of scenarios and groups, in its order, each once.
func Select(list string) (selected []Scenario, _ error) {
	known, byName := []string{}, map[string][]Scenario{}
	for _, group := range Catalogue {
		known, byName[group.Name] = append(known, group.Name), group.Scenarios
		for _, s := range group.Scenarios {
			known, byName[s.Name] = append(known, s.Name), []Scenario{s}
		}
	}
	for name := range strings.SplitSeq(list, ",") {
		name = strings.ToLower(strings.TrimSpace(name))
		if name != "" && byName[name] == nil {
			return nil, fmt.Errorf("%.80q is no scenario or group: did you mean %q? `mage scenarios` lists them", name, suggest.Nearest(name, known))
		}
		for _, s := range byName[name] {
			if !slices.Contains(Names(selected), s.Name) {
				selected = append(selected, s)
			}
		}
	}
	if selected == nil {
		return nil, fmt.Errorf("name a scenario or a group, such as %q; `mage scenarios` lists them", known[0])
	}
	return selected, nil
}

// Names lists the names of scenarios.
func Names(scenarios []Scenario) []string {
	names := make([]string, len(scenarios))
	for i, s := range scenarios {
		names[i] = s.Name
	}
	return names
}
