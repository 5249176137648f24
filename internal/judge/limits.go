package judge

import (
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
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
	unless := func(tried bool, text string) {
		if limit(!tried, text); tried {
			lifted = append(lifted, text)
		}
	}
	came := func(kind history.FaultKind) bool {
		return slices.ContainsFunc(l.faults, func(f *fault) bool { return f.Kind == kind && f.proven })
	}
	on, powerCut := l.header.Cluster, slices.ContainsFunc(l.faults, (*fault).cutPower)
	if on.Hosts < 2 {
		limit(true, "survival of a host failure: the containers share one host, and its fate")
	} else {
		unless(came(history.HostLoss), "survival of a host failure: the nodes were on several hosts, and none was cut off")
		limit(on.Machines < on.Hosts, "that the hosts fail apart: some of these engines share one machine")
	}
	unless(powerCut, "that the broker syncs to disk: stopping or killing a container leaves the host's page cache whole")
	if l.header.Expects != "" { // a control proves nothing for the other scenarios
		lifted = nil
	}
	limit(powerCut, "that your disks keep what they have acknowledged: the power was cut above a loop device")
	limit(came(history.DiskFull), "what happens when a write fails for want of room: the broker's alarm came first")
	limit(true, "survival of a crash in a queue's first second: RabbitMQ can then forget a member, so the run had each saved first")
	limit(on.Timing == "fast", "production's failover time: failure detection was set faster than RabbitMQ's default")
	return limits, lifted
}
