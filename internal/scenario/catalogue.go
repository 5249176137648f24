package scenario

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/report"
	"github.com/quorumgate/quorumgate/internal/suggest"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// Scenario is a queue under live traffic, what is done to it, and what must hold.
type Scenario struct {
	Name string
	// Proves is its line in the catalogue.
	Proves string

	// Nodes is zero for QG_NODES.
	Nodes     int
	Queue     cluster.Shape
	Transient bool
	// Steps begin once traffic flows on every node.
	Steps []Step

	// Holds are the guarantees, and Shows what the run must show for a pass to mean anything.
	Holds []history.Guarantee
	Shows []history.Proof
	// Expects makes it a control: it passes only if this rule fires.
	Expects verdict.Rule
	// MaxGap is a budget of its own, in place of QG_MAX_GAP.
	MaxGap time.Duration

	// Draw, if set, completes the scenario from the seed.
	Draw     func(Scenario, *rand.Rand) Scenario
	schedule []string
}

func (s Scenario) drawn(seed uint64) Scenario {
	if s.Draw == nil {
		return s
	}
	return s.Draw(s, choices(seed, s.Name+" schedule"))
}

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
		controlClassic, controlStranger, controlMinority, controlGap, controlOneMember,
	}},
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
			if !slices.Contains(namesOf(selected), s.Name) {
				selected = append(selected, s)
			}
		}
	}
	if selected == nil {
		return nil, fmt.Errorf("name a scenario or a group, such as %q; `mage scenarios` lists them", known[0])
	}
	return selected, nil
}

func namesOf(scenarios []Scenario) []string {
	names := make([]string, len(scenarios))
	for i, s := range scenarios {
		names[i] = s.Name
	}
	return names
}
