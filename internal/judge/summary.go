package judge

import (
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// summarize puts the ledger and the findings into the shape of verdict.json.
func summarize(l *ledger, findings []verdict.Finding) verdict.Scenario {
	cluster := l.header.Cluster
	s := verdict.Scenario{
		Name: l.header.Scenario, Version: l.header.Run.Version, Duration: millis(l.course.end), Timeline: l.timeline(findings), Outcome: verdict.OutcomeOf(findings),
		Broker: cluster.Broker, Image: cluster.Image, Nodes: cluster.Nodes, Timing: cluster.Timing, OwnConf: cluster.OwnConf, Hosts: cluster.Hosts,
		Counts: l.counts, Topology: l.topology(), Repeat: l.header.Repeat,
		Expects: l.header.Expects, Schedule: l.header.Schedule, Gap: l.gaps.summary(), Measures: l.measures,
		Guarantees: []string{}, Faults: []verdict.Fault{}, Findings: append([]verdict.Finding{}, findings...),
	}
	s.NotProven, s.Lifts = l.limits()
	s.Counts.Duplicated = s.Counts.Redelivered + s.Counts.Republished
	if l.end != nil && l.end.Reason == "" && s.Counts == (verdict.Counts{}) {
		s.SkipReason = l.skip
	}
	for _, e := range l.upgrades {
		s.UpgradedTo = &verdict.Release{Broker: e.Upgrade.Broker, Image: e.Upgrade.Image}
	}
	for _, guarantee := range l.header.Guarantees {
		s.Guarantees = append(s.Guarantees, string(guarantee))
	}
	if l.app != nil {
		l.summarizeApp(&s)
	}
	for _, f := range l.faults {
		s.Faults = append(s.Faults, f.summary())
	}
	for _, q := range l.queues {
		if e := q.closing; e != nil && e.Kind == history.Drained && s.Drain == nil && s.Topology == nil {
			s.Drain = &verdict.Drain{TalkedTo: string(e.Node), Leader: string(e.Raft.Leader), Term: e.Raft.Term}
		}
		for _, a := range q.accounts {
			if a.refused && !a.confirmed && a.delivered() {
				s.Counts.RefusedDelivered++
			}
		}
	}
	return s
}

func (f *fault) summary() verdict.Fault {
	s := verdict.Fault{
		Kind: string(f.Kind), Node: string(f.Nodes[0]), Proven: f.proven, InFlight: f.inFlight,
		LeaderBefore: string(f.before.Leader), TermBefore: f.before.Term,
		LeaderAfter: string(f.after.Leader), TermAfter: f.after.Term,
		Election: millis(f.election), Connections: f.Connections,
	}
	for _, id := range f.Messages {
		s.Messages = append(s.Messages, string(id))
	}
	for _, node := range f.Nodes {
		s.Nodes = append(s.Nodes, string(node))
	}
	if f.heal != nil && f.heal.healed != nil {
		s.CatchUp = millis(f.heal.healed.At - f.heal.at)
	}
	return s
}

// millis rounds up, so that what took any time at all is not reported as taking none.
func millis(span history.Offset) verdict.Millis { return verdict.Millis((span + 999) / 1000) }
