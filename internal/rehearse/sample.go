package rehearse

import (
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/audit"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// What one machine rehearses in a few minutes.
const (
	maxQueues    = 150
	maxVHosts    = 20
	maxExchanges = 1000
	// A queue of a sample keeps a few of its bindings, and of the queues that its dead letters go to.
	maxBindingsEach = 20
	maxTargetsEach  = 3
)

// kindOf is the same for queues that would fare alike, and be judged alike.
func kindOf(q *topology.Queue, router *topology.Router, waivers *audit.Findings) string {
	var waived []bool
	for _, rule := range audit.RehearsalRules {
		waived = append(waived, waivers.Waives(rule, q.Ref))
	}
	deadLetters := "none"
	if d := q.DeadLetter; d != nil {
		deadLetters = fmt.Sprint(d.AtLeastOnce, len(targetsOf(q, router)) > 0)
	}
	return fmt.Sprint(q.Type, q.Members, q.Transient, q.AutoDelete, q.SyncsMirrors, q.TTL != nil, q.Expires != nil, q.DeliveryLimit != nil, q.Overflow, deadLetters, waived)
}

// targetsOf lists the first few queues that a dead letter of the queue goes to.
func targetsOf(q *topology.Queue, router *topology.Router) (targets []*topology.Queue) {
	if q.DeadLetter == nil {
		return nil
	}
	m := topology.Message{Key: q.Name}
	if bindings := router.IntoQueue(q.Ref); bindings != nil {
		m = router.Example(bindings[0])
	}
	for target := range router.Route(deadLetterOf(q, m)) {
		if targets = append(targets, target); len(targets) == maxTargetsEach {
			break
		}
	}
	return targets
}

// deadLetterOf is the exchange that a queue dead-letters a message to, and the message as it is then routed.
func deadLetterOf(q *topology.Queue, m topology.Message) (topology.Ref, topology.Message) {
	if q.DeadLetter.Key != nil {
		m.Key = *q.DeadLetter.Key
	}
	return topology.Ref{VHost: q.VHost, Name: q.DeadLetter.Exchange}, m
}

// chosen is the queues of a sample so far.
type chosen struct {
	queues map[*topology.Queue]bool
	vhosts map[string]bool
}

func (c chosen) take(q *topology.Queue) bool {
	if !c.queues[q] && len(c.queues) < maxQueues && (c.vhosts[q.VHost] || len(c.vhosts) < maxVHosts) {
		c.queues[q], c.vhosts[q.VHost] = true, true
	}
	return c.queues[q]
}

// sample returns the part of the model to load: all of it that we can, or else some queues of each kind.
func sample(whole *topology.Model, router *topology.Router, waivers []verdict.Waiver) (*topology.Model, *history.Sample) {
	waived := audit.NewFindings(waivers)
	var kinds [][]*topology.Queue
	index := map[string]int{}
	for _, q := range whole.Queues {
		kind := kindOf(q, router, waived)
		if _, seen := index[kind]; !seen {
			index[kind], kinds = len(kinds), append(kinds, nil)
		}
		kinds[index[kind]] = append(kinds[index[kind]], q)
	}
	c, taken := chosen{map[*topology.Queue]bool{}, map[string]bool{}}, map[int]bool{}
	for round, more := 0, true; more && len(c.queues) < maxQueues; round++ {
		more = false
		for i, kind := range kinds {
			if round >= len(kind) {
				continue
			}
			if more = true; c.take(kind[round]) {
				taken[i] = true
				for _, target := range targetsOf(kind[round], router) {
					c.take(target)
				}
			}
		}
	}
	if len(c.queues) == len(whole.Queues) {
		return c.cut(whole, router, false), nil
	}
	return c.cut(whole, router, true), &history.Sample{Queues: len(whole.Queues), Kinds: len(kinds), KindsTaken: len(taken)}
}

// cut keeps the chosen queues, and the exchanges around them. It leaves out the exchanges of plugins.
func (c chosen) cut(whole *topology.Model, router *topology.Router, sparing bool) *topology.Model {
	part := *whole
	part.Queues = slices.DeleteFunc(slices.Clone(whole.Queues), func(q *topology.Queue) bool { return !c.queues[q] })
	part.Policies = slices.DeleteFunc(slices.Clone(whole.Policies), func(p *topology.Policy) bool { return !c.vhosts[p.VHost] })
	around := surroundings{router: router, kept: map[topology.Ref]bool{}}
	for _, q := range part.Queues {
		if q.DeadLetter != nil {
			around.keep(q.VHost, q.DeadLetter.Exchange)
		}
		for i, b := range router.IntoQueue(q.Ref) {
			if !sparing || i < maxBindingsEach {
				around.bind(b)
			}
		}
	}
	for _, x := range whole.Exchanges {
		if c.vhosts[x.VHost] && (!sparing || x.Alternate != nil && around.kept[topology.Ref{VHost: x.VHost, Name: *x.Alternate}]) {
			around.keep(x.VHost, x.Name)
		}
	}
	part.Bindings = around.bindings
	part.Exchanges = slices.DeleteFunc(slices.Clone(whole.Exchanges), func(x *topology.Exchange) bool { return !around.kept[x.Ref] })
	return &part
}

// surroundings are the exchanges and bindings through which messages reach the chosen queues.
type surroundings struct {
	router   *topology.Router
	kept     map[topology.Ref]bool
	bindings []*topology.Binding
}

// keep takes an exchange with its alternate and all that feeds it, and reports whether it is kept.
func (s *surroundings) keep(vhost, name string) bool {
	ref := topology.Ref{VHost: vhost, Name: name}
	x := s.router.Exchange(ref)
	if s.kept[ref] || x == nil || !x.Type.Known() || len(s.kept) == maxExchanges {
		return s.kept[ref]
	}
	if s.kept[ref] = true; x.Alternate != nil {
		s.keep(vhost, *x.Alternate)
	}
	for _, b := range s.router.IntoExchange(ref) {
		s.bind(b)
	}
	return true
}

func (s *surroundings) bind(b *topology.Binding) {
	if s.keep(b.VHost, b.Source) {
		s.bindings = append(s.bindings, b)
	}
}
