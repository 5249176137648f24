package judge

import (
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// The limits that another scenario of the same run can lift.
const (
	noHostLost = "survival of a host failure: the nodes were on several hosts, and none was cut off"
	noPowerCut = "that quorum queues sync to disk: stopping or killing a container leaves the host's page cache whole"
	noBlackout = "that quorum queues sync to disk: only some nodes lost power"
)

// limits lists what a pass does not prove, by what was really run, and the usual limits that it has lifted.
func (l *ledger) limits() (limits, lifted []string) {
	if l.isAudit() {
		return []string{
			"what a broker does: this is a model of the file, which `mage rehearse` puts to the test",
			"anything about queues that clients declare, or about how they publish and consume",
		}, nil
	}
	limit := func(applies bool, text string) {
		if applies {
			limits = append(limits, text)
		}
	}
	came := func(kind history.FaultKind) bool {
		return slices.ContainsFunc(l.faults, func(f *fault) bool { return f.Kind == kind && f.proven })
	}
	on, powerCut := l.header.Cluster, slices.ContainsFunc(l.faults, (*fault).cutPower)
	limit(on.Hosts < 2, "survival of a host failure: the containers share one host, and its fate")
	limit(on.Hosts >= 2 && !came(history.HostLoss), noHostLost)
	limit(on.Hosts >= 2 && quorum.Crowded(on.Nodes, on.Hosts), "survival of the first host's failure: it held a majority of the nodes")
	limit(on.Machines < on.Hosts, "that the hosts fail apart: some of these engines share one machine")
	if came(history.HostLoss) {
		lifted = append(lifted, noHostLost)
	}
	// While a majority keeps its page cache, a broker that never syncs would pass.
	blackout := slices.IndexFunc(l.faults, func(f *fault) bool { return f.cutPower() && len(f.Nodes) == on.Nodes })
	limit(!powerCut, noPowerCut)
	limit(powerCut && blackout < 0, noBlackout)
	if blackout >= 0 && l.faults[blackout].queue.members > 1 {
		lifted = append(lifted, noPowerCut, noBlackout)
	}
	limit(powerCut, "that your disks keep what they have acknowledged: the power was cut above a loop device")
	limit(came(history.DiskFull), "what happens when a write fails for want of room: the broker's alarm came first")
	limit(true, "survival of a crash in a queue's first second: RabbitMQ can then forget a member, so the run had each saved first")
	limit(on.Timing == "fast", "production's failover time: failure detection was set faster than RabbitMQ's default")
	return limits, lifted
}
