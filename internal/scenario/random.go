package scenario

import (
	"math/rand/v2"
	"slices"

	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
)

const randomFaults = 3

// episode is one fault of a schedule, from its preparation until just before its heal.
type episode struct {
	name  string
	steps []Step
	// isolates is true if it leaves nodes running with no majority.
	isolates bool
}

// Each starts by moving the lead, so that the seed and not an election decides who is struck.
var episodes = []episode{
	{leaderStop.Name, []Step{leadFromAny, strike(fault.Stop(fault.Leader)), writesGoOn}, false},
	{leaderKill.Name, []Step{leadFromAny, strike(fault.Kill(fault.Leader)), writesGoOn}, false},
	{leaderPause.Name, []Step{leadFromAny, strike(fault.Pause(fault.Leader)), writesGoOn}, false},
	{followerKill.Name, []Step{leadFromAny, strike(fault.Kill(fault.Follower)), writesGoOn}, false},
	{minorityLoss.Name, []Step{leadFromAny, strike(fault.Kill(fault.Minority)), writesGoOn}, false},
	{majorityLoss.Name, []Step{leadFromAny, strike(fault.Kill(fault.Majority)), watch}, true},
	{partitionLeader.Name, []Step{leadFromSide, strike(fault.Partition()), writesGoOn, watch}, true},
	{partitionFollower.Name, []Step{leadFromMajority, strike(fault.Partition()), writesGoOn, watch}, true},
	{allCrash.Name, []Step{leadFromAny, strike(fault.Kill(fault.All))}, false},
}

var random = Scenario{
	Name:   "random",
	Proves: "three faults of the seed's choice, each healed before the next: no loss",
	Live:   true,
	Holds:  noLoss,
	Shows:  []history.Proof{history.HealConverges, history.WritesResume},
	Draw: func(s Scenario, choices *rand.Rand) Scenario {
		for _, i := range choices.Perm(len(episodes))[:randomFaults] {
			e := episodes[i]
			s.Steps, s.schedule = slices.Concat(s.Steps, e.steps, []Step{heal}), append(s.schedule, e.name)
			if e.isolates {
				s.Holds = noLossNorFalseConfirm
			}
		}
		s.Steps = append(s.Steps, drain)
		return s
	},
}
