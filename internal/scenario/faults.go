package scenario

import (
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
)

var leaderStop = Scenario{
	Name:   "leader-stop",
	Proves: "the leader stops gracefully: a survivor leads in a higher term, and writes resume",
	Live:   true,
	Steps:  []Step{strike(fault.Stop(fault.Leader)), writesGoOn, drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.LeaderReplaced, history.WritesResume, history.DrainedBySurvivors},
}

var leaderKill = Scenario{
	Name:   "leader-kill",
	Proves: "the leader gets SIGKILL: a survivor leads in a higher term, and writes resume",
	Live:   true,
	Steps:  []Step{strike(fault.Kill(fault.Leader)), writesGoOn, drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.LeaderReplaced, history.WritesResume, history.DrainedBySurvivors},
}

var leaderPause = Scenario{
	Name:   "leader-pause",
	Proves: "the leader is frozen, then thawed: the others go on, and it steps down",
	Live:   true,
	Steps:  []Step{strike(fault.Pause(fault.Leader)), writesGoOn, heal, drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.LeaderReplaced, history.WritesResume, history.HealConverges},
}

var followerKill = Scenario{
	Name:   "follower-kill",
	Proves: "a follower dies: writes go on",
	Live:   true,
	Steps:  []Step{strike(fault.Kill(fault.Follower)), writesGoOn, drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.LeaderSpared, history.WritesResume, history.DrainedBySurvivors},
}

var minorityLoss = Scenario{
	Name:   "minority-loss",
	Proves: "as many nodes die as can be spared, the leader among them: writes go on",
	Live:   true,
	Steps:  []Step{strike(fault.Kill(fault.Minority)), writesGoOn, drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.BareMajorityLeft, history.LeaderReplaced, history.WritesResume, history.DrainedBySurvivors},
}

var majorityLoss = Scenario{
	Name:   "majority-loss",
	Proves: "a majority dies, and returns: nothing is confirmed meanwhile, and then all is there",
	Live:   true,
	Steps:  []Step{strike(fault.Kill(fault.Majority)), watch, heal, drain},
	Holds:  noLossNorFalseConfirm,
	Shows:  []history.Proof{history.MajorityLost, history.HealConverges, history.WritesResume},
}

var majorityGone = Scenario{
	Name:   "majority-gone",
	Proves: "a majority is destroyed with its storage: the queue confirms nothing, and the report says what is at risk",
	Live:   true,
	Steps:  []Step{strike(fault.Destroy(fault.Majority)), watch},
	Holds:  []history.Guarantee{history.NothingUnexpected, history.MinorityConfirmsNothing},
	Shows:  []history.Proof{history.StaysUnavailable},
}

var partitionLeader = Scenario{
	Name:   "partition-leader",
	Proves: "a minority with the leader is cut off: it confirms nothing, the majority goes on, and the heal converges",
	Live:   true,
	Steps:  []Step{leadFromSide, strike(fault.Partition()), writesGoOn, watch, heal, drain},
	Holds:  noLossNorFalseConfirm,
	Shows:  []history.Proof{history.LeaderReplaced, history.BareMajorityLeft, history.WritesResume, history.HealConverges},
}

var partitionFollower = Scenario{
	Name:   "partition-follower",
	Proves: "a minority of followers is cut off: it confirms nothing, the majority goes on, and the heal converges",
	Live:   true,
	Steps:  []Step{leadFromMajority, strike(fault.Partition()), writesGoOn, watch, heal, drain},
	Holds:  noLossNorFalseConfirm,
	Shows:  []history.Proof{history.LeaderSpared, history.BareMajorityLeft, history.WritesResume, history.HealConverges},
}

var leaderReturns = Scenario{
	Name:   "leader-returns",
	Proves: "the stopped leader returns after a backlog: it catches up under writes, and serves it all once others are gone, with one effect per message",
	Live:   true,
	Steps:  []Step{strike(fault.Stop(fault.Leader)), writesGoOn, backlog(5000), heal, leanOnReturned, writesGoOn, drain},
	Holds:  oneEffectEach,
	Shows:  []history.Proof{history.LeaderReplaced, history.WritesResume, history.ReturnedNodeServes, history.DrainedBySurvivors},
}

var rollingRestart = Scenario{
	Name:   "rolling-restart",
	Proves: "each node restarts in turn, once it is safe to stop: no loss, and the longest gap",
	Live:   true,
	Steps:  []Step{eachNode(fault.Stop, writesGoOn, heal), drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.EveryNodeRestarted, history.WritesResume},
}

var allCrash = Scenario{
	Name:   "all-crash",
	Proves: "every node is killed at once: every confirmed message is there after the restart",
	Live:   true,
	Steps:  []Step{strike(fault.Kill(fault.All)), heal, drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.NoNodeSpared, history.HealConverges, history.WritesResume},
}

var singleRestart = Scenario{
	Name:   "single-restart",
	Proves: "a one-node broker restarts: a durable classic queue keeps its persistent messages",
	Nodes:  1,
	Setup:  Setup{Queue: classic},
	Live:   true,
	Steps:  []Step{strike(fault.Stop(fault.All)), heal, drain},
	Holds:  noLoss,
	Shows:  []history.Proof{history.EveryNodeRestarted, history.WritesResume},
}
