package audit

import (
	"strings"

	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const (
	leastMembers = 3
	// wide is how many quorum queues make a fanout wide.
	wide = 10
)

type auditor struct {
	*Findings
	*topology.Router
	// leads remembers whether a message can reach any queue, and onward the queues that would dead-letter it again.
	leads  map[departure]bool
	onward map[departure][]*topology.Queue
}

// Model applies every rule.
func Model(m *topology.Model, waivers []verdict.Waiver) []verdict.Finding {
	a := auditor{NewFindings(waivers), topology.NewRouter(m), map[departure]bool{}, map[departure][]*topology.Queue{}}
	for _, r := range m.Remarks {
		a.Add(ruleOf(r.Trouble), r.Of, r.Ref, "%s", consequence(r))
	}
	for _, q := range m.Queues {
		a.checkReplication(q)
		a.checkLifetime(q)
		a.checkLimits(q)
		if q.DeadLetter != nil {
			a.checkDeadLetters(q)
		}
	}
	for _, x := range m.Exchanges {
		a.checkExchange(x)
	}
	a.checkFanouts(m.Bindings)
	for _, p := range m.Policies {
		switch {
		case p.Applies > 0:
		case p.ShadowedBy != "":
			a.Add(policyShadowed, p.Kind(), p.Ref, "%s or another wins wherever it matches, so none of its keys is in force", p.ShadowedBy)
		default:
			a.Add(policyUnused, p.Kind(), p.Ref, "it applies to nothing in the file")
		}
	}
	return a.List(RehearsalRules)
}

func ruleOf(trouble topology.Trouble) Rule {
	switch trouble {
	case topology.Refused:
		return refusedBySeries
	case topology.Dangling:
		return bindingDangling
	case topology.Ignored:
		return settingIgnored
	case topology.NeedsPlugin:
		return pluginNeeded
	case topology.Assumed:
		return vhostAssumed
	case topology.Ambiguous:
		return ambiguous
	case topology.Tied:
		return policyTie
	default:
		return patternUndecided
	}
}

func consequence(r topology.Remark) string {
	switch r.Trouble {
	case topology.Refused:
		return "the broker refuses it: " + r.Text
	case topology.Dangling:
		return r.Text + "; from 3.13 the import fails, and before that the binding is dropped in silence"
	default:
		return r.Text
	}
}

// LeftOut reports what a rehearsal could not load. The rest may pass, but the file as it stands has not.
func (f *Findings) LeftOut(remarks []topology.Remark) {
	for _, r := range remarks {
		switch rule := ruleOf(r.Trouble); {
		case rule == ambiguous: // the broker has decided, and the rehearsal reports on that
		case rule.Severity != verdict.Warning:
			rule.Severity = verdict.Doubt
			f.Add(rule, r.Of, r.Ref, "%s. The rehearsal went on without that", consequence(r))
		case rule == pluginNeeded:
			f.Add(rule, r.Of, r.Ref, "it needs a plugin, so the rehearsal went on without that part of it")
		}
	}
}

func (a auditor) report(rule Rule, q *topology.Queue, format string, args ...any) {
	a.Add(rule, topology.OfQueue, q.Ref, format, args...)
}

func (a auditor) checkReplication(q *topology.Queue) {
	switch {
	case q.Transient:
		a.report(notDurable, q, "it is not durable, so a restart deletes it with its messages; RabbitMQ's own 4.3 refuses it")
	case q.Type == topology.Classic:
		a.report(notReplicated, q, "it is a classic queue on one node: it is unavailable while that is down, and lost with its disk")
	case q.Members < leastMembers:
		a.report(tooFewMembers, q, "it is a %s queue with %d of the %d members that it takes to lose one safely", q.Type, q.Members, leastMembers)
	case q.Members%2 == 0 && q.Type != topology.Mirrored:
		a.report(evenMembers, q, "its %d members outlive no more failures than %d, and an even split leaves no majority", q.Members, q.Members-1)
	}
}

func (a auditor) checkLifetime(q *topology.Queue) {
	switch {
	case q.AutoDelete:
		a.report(deletesItself, q, "it is auto-delete, so it goes with its messages when its last consumer does, as in a failover")
	case q.Expires != nil:
		a.report(deletesItself, q, "it goes with its messages after %d ms without a consumer, and those are not dead-lettered", *q.Expires)
	}
	if q.Type == topology.Mirrored && !q.SyncsMirrors {
		a.report(manualSync, q, "a mirror that restarts comes back empty, and loses the backlog if it then takes over")
	}
}

func (a auditor) checkLimits(q *topology.Queue) {
	var drops []string
	if q.DeliveryLimit != nil {
		drops = append(drops, "delivery limit")
	}
	if q.TTL != nil {
		drops = append(drops, "message TTL")
	}
	if q.Overflow == topology.DropHead {
		drops = append(drops, "length limit")
		a.report(dropHead, q, "at its length limit it gives up its oldest messages, though they were confirmed")
	}
	if drops != nil && q.DeadLetter == nil {
		a.report(noDeadLettering, q, "it has no dead-letter exchange, so what reaches its %s is dropped", strings.Join(drops, " or "))
	}
	if q.Type == topology.Quorum && q.Overflow == "" {
		a.report(unbounded, q, "it has no length limit, so a backlog can grow until an alarm blocks every publisher of the cluster")
	}
}

func (a auditor) checkExchange(x *topology.Exchange) {
	hasAlternate := x.Alternate != nil && a.Exchange(topology.Ref{VHost: x.VHost, Name: *x.Alternate}) != nil
	if x.Alternate != nil && !hasAlternate {
		a.Add(alternateMissing, topology.OfExchange, x.Ref, "its alternate exchange %s does not exist, so what it cannot route is dropped", *x.Alternate)
	}
	if x.Transient {
		a.Add(exchangeTransient, topology.OfExchange, x.Ref, "it is not durable, so a restart of the cluster can delete it with its bindings")
	}
	if !hasAlternate && len(a.From(x.Ref)) == 0 && !strings.HasPrefix(x.Name, "amq.") {
		a.Add(exchangeUnbound, topology.OfExchange, x.Ref, "it has no binding and no alternate, so it confirms and drops every message")
	}
}

// checkFanouts counts the quorum queues that each binding key of an exchange leads to.
func (a auditor) checkFanouts(bindings []*topology.Binding) {
	shared := map[departure]int{}
	reported, followed := map[topology.Ref]bool{}, map[topology.Ref]int{}
	for _, b := range bindings {
		source := a.Exchange(topology.Ref{VHost: b.VHost, Name: b.Source})
		if source == nil || reported[source.Ref] || !source.Type.Known() || source.Type == topology.Headers {
			continue
		}
		group := departure{exchange: source.Ref, key: b.Key}
		if source.Type == topology.Fanout {
			group.key = ""
		}
		// Routing every key would take too long, so this looks where bindings pile up, or lead on.
		if shared[group]++; shared[group] != wide && (!b.ToExchange || shared[group] > wide) {
			continue
		}
		if followed[b.Ref]++; b.ToExchange && followed[b.Ref] > wide {
			continue
		}
		if reached := a.quorumQueuesReached(source.Ref, a.Example(b)); reached >= wide {
			reported[source.Ref] = true
			a.Add(wideFanout, topology.OfExchange, source.Ref, "one message can go to %d quorum queues, and every member of each writes a copy of its own", reached)
		}
	}
}

func (a auditor) quorumQueuesReached(exchange topology.Ref, m topology.Message) int {
	reached := map[*topology.Queue]bool{}
	for q := range a.Route(exchange, m) {
		if q.Type == topology.Quorum {
			reached[q] = true
		}
	}
	return len(reached)
}
