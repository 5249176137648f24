package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/audit"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// queuesSurvive holds if each of the user's queues took a message with each node away in turn, and lost none through all that and a crash.
func queuesSurvive(l *ledger) []verdict.Finding {
	findings := audit.NewFindings(l.header.Waivers)
	findings.LeftOut(l.model.Remarks)
	outages := slices.DeleteFunc(slices.Clone(l.faults), func(f *fault) bool { return !f.proven || len(f.Nodes) != 1 })
	for _, q := range l.model.Queues {
		l.rehearsed = append(l.rehearsed, judgeTrial(l.queue(q.VHost, q.Name), outages, findings))
	}
	if len(l.model.Queues) == 0 {
		return append(findings.List(audit.Rules), l.wantQueues()...)
	}
	away := map[quorum.Node]bool{}
	for _, f := range outages {
		away[f.Nodes[0]] = true
	}
	return slices.Concat(findings.List(audit.Rules), l.judgeSample(), noNodeSpared(l),
		l.wantTrouble(len(away) == l.header.Cluster.Nodes, "not every node was taken away by itself"),
		l.wantTrouble(slices.ContainsFunc(l.rehearsed, func(q verdict.Queue) bool { return q.Outcome != verdict.Inconclusive }), "no queue could be put to the test"))
}

func (l *ledger) judgeSample() []verdict.Finding {
	s := l.header.Sample
	if s == nil {
		return nil
	}
	message := fmt.Sprintf("the file has %d queues of %s; %d of them were rehearsed, of %s",
		s.Queues, count(s.Kinds, "kind"), len(l.model.Queues), count(s.KindsTaken, "kind"))
	if s.KindsTaken < s.Kinds {
		return l.doubt("sampled", message, "Split the file, and rehearse each part.")
	}
	return []verdict.Finding{warning("sampled", "the file", message+". The others are not counted as passed", "`mage audit` covers every queue.")}
}

func judgeTrial(q *queue, outages []*fault, findings *audit.Findings) verdict.Queue {
	t := &q.trial
	report := verdict.Queue{
		Name: t.Name, VHost: t.VHost, Outcome: verdict.Pass, Type: string(t.Type), Members: t.Members,
		AvailableWithout: []string{}, UnavailableWithout: []string{}, Lost: q.lost.total + t.dropped.total, DeadLettered: t.deadLettered,
	}
	var reasons []string
	objected := false // by a finding that is not waived
	object := func(rule audit.Rule, examples []verdict.Example, reason string) {
		if finding := findings.Add(rule, topology.OfQueue, t.Ref, "%s", reason); finding != nil {
			finding.Examples = examples
		}
		if report.Outcome != verdict.Fail {
			report.Outcome = verdict.OutcomeOf([]verdict.Finding{{Severity: rule.Severity}})
		}
		reasons, objected = append(reasons, reason), objected || !findings.Waives(rule, t.Ref)
	}
	for _, a := range q.accounts {
		switch {
		case a.released:
			report.Released++
		case a.confirmed && a.delivered() && (q.closing == nil || a != q.lastSent || q.closing.Kind == history.Gone):
			report.Kept++
		}
	}
	unclear := q.tallyOutages(outages, &report)
	if len(report.UnavailableWithout) > 0 {
		object(audit.Unavailable, nil, fmt.Sprintf("it took no message without %s, since %s", strings.Join(report.UnavailableWithout, " or "), q.placement()))
	}
	if q.lost.total > 0 {
		object(audit.Lost, q.lost.examples, fmt.Sprintf("it lost %s, since %s", count(q.lost.total, "confirmed message"), q.causeOfLoss()))
	}
	if t.dropped.total > 0 {
		object(audit.Lost, t.dropped.examples, "it dropped a confirmed message that was rejected, since its dead letters lead to no queue")
	}
	if report.Outcome == verdict.Fail && q.closing != nil && q.closing.Kind == history.Gone {
		unclear = "" // it was no longer there to answer
	}
	if doubt := cmp.Or(t.excuse, q.flawOfTrial(), unclear); doubt != "" && !objected {
		object(audit.NotExercised, nil, doubt)
	}
	switch report.Reason = strings.Join(reasons, "; "); {
	case reasons != nil:
	case !t.readAfterCrash:
		report.Reason = "all that it held expired as its TTL asks, so it is not shown that it keeps messages through a crash"
		findings.Add(audit.AllExpired, topology.OfQueue, t.Ref, "%s", report.Reason)
	case report.Released > 0:
		report.Reason = "what it did not keep expired or overflowed, as its settings ask"
	default:
		report.Reason = q.placement()
	}
	return report
}

// tallyOutages fills in the report's availability. It returns what is unclear, if anything is.
func (q *queue) tallyOutages(outages []*fault, report *verdict.Queue) (unclear string) {
	for _, f := range outages {
		node, answer := string(f.Nodes[0]), q.trial.probes[f]
		refusesWhenFull := q.trial.Overflow != "" && q.trial.Overflow != topology.DropHead && q.trial.wasFull()
		switch {
		case answer == history.Confirm, answer == history.Refuse && refusesWhenFull && q.outlives(f):
			report.AvailableWithout = append(report.AvailableWithout, node)
		case answer != "" && !q.outlives(f):
			report.UnavailableWithout = append(report.UnavailableWithout, node)
		default: // it may only have been slow
			unclear = fmt.Sprintf("it confirmed nothing without %s, though enough of its members were left", node)
		}
	}
	return unclear
}

// outlives is true if the fault left the queue enough members to go on.
func (q *queue) outlives(f *fault) bool {
	left := len(slices.DeleteFunc(slices.Clone(q.nodes), f.struck))
	return left >= quorum.Majority(len(q.nodes)) || q.trial.Type == topology.Mirrored && q.trial.Members > 1
}

func (q *queue) placement() string {
	if q.trial.Type == topology.Mirrored {
		return fmt.Sprintf("it is a mirrored queue on %s", quorum.Count(q.trial.Members))
	}
	return fmt.Sprintf("it is a %s queue on %s", q.trial.Type, quorum.Join(q.nodes))
}

func (q *queue) causeOfLoss() string {
	switch t := q.trial; {
	case t.Transient:
		return "it is not durable"
	case t.Type == topology.Mirrored && !t.SyncsMirrors:
		return "a mirror that was not in step took over; set ha-sync-mode=automatic"
	case q.closing != nil && q.closing.Kind == history.Gone:
		return q.closing.Reason
	}
	return "it was read to its end without them, and no setting explains that; " + q.placement()
}

func (q *queue) flawOfTrial() string {
	switch {
	case q.closing == nil:
		return "it is not proven drained: " + cmp.Or(q.badDrain, "it was not read to its end")
	case q.trial.hasExpired(*q.closing):
		return "its x-expires deleted it during the run"
	case !slices.ContainsFunc(q.accounts, func(a *account) bool { return a.confirmed && a != q.lastSent }):
		return "it took no message"
	}
	return ""
}
