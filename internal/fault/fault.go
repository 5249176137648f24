// Package fault breaks nodes, proves that it did, and heals them.
package fault

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Fault is a way to break nodes, and a choice of them.
type Fault struct {
	kind   history.FaultKind
	target Target
	// strike returns once the node is hit.
	strike func(*cluster.Node, context.Context) error
	// strikeAll takes its place where one act hits every victim.
	strikeAll func(context.Context, *cluster.Cluster) error
	// finish, if set, follows the strike, and returns once its effect is whole.
	finish func(context.Context, Scene, []quorum.Node) error
}

// Scene is what a fault acts on.
type Scene struct {
	// Queue has no name where a fault is aimed at nodes, and at no queue's leader.
	Queue   cluster.Queue
	History *history.Writer
	// Choices is seeded, and makes every choice that is ours to make.
	Choices *rand.Rand
	// LogDir takes the log of a node that is destroyed.
	LogDir string
	// Company is set if other scenes suffer the same faults.
	Company *Company
}

// Traffic is what is live while a fault lands.
type Traffic interface {
	// RecordMidFlight records an event at a moment when publishes are unanswered.
	RecordMidFlight(context.Context, history.Event) error
	// Probe sends new messages through every connection, even one that gets no answers.
	Probe(context.Context) error
}

// Blow is a fault that has landed.
type Blow struct {
	Kind    history.FaultKind
	Victims []quorum.Node
	// After is empty if too few members were left to lead.
	Before, After cluster.Consensus
}

func (b Blow) String() string {
	what := fmt.Sprintf("after the %s of %s", b.Kind, quorum.Join(b.Victims))
	if len(b.Before.Members) == 1 && b.After.Leader == "" {
		return what + ", no node has the queue"
	}
	if b.After.Leader == "" {
		return what + ", too few members are left to elect a leader"
	}
	return fmt.Sprintf("%s led in term %d; %s, %s leads in term %d", b.Before.Leader, b.Before.Term, what, b.After.Leader, b.After.Term)
}

// Inject asks who leads, strikes, and returns once the effect is proven. live is nil on an idle cluster.
func (f Fault) Inject(ctx context.Context, s Scene, live Traffic) (b Blow, err error) {
	if s.Queue.Name != "" {
		if b.Before, err = s.Queue.AwaitLeader(ctx); err != nil {
			return b, err
		}
	}
	b.Kind = f.kind
	if b.Victims, err = s.Company.agreeOn(ctx, f.target(s, b.Before.Leader)); err != nil {
		return b, err
	}
	announcement := history.Event{Kind: history.Inject, Queue: s.Queue.Name, Fault: &history.Fault{Kind: b.Kind, Nodes: b.Victims}, Raft: b.Before.Raft()}
	if live == nil {
		err = s.History.Record(announcement)
	} else {
		err = live.RecordMidFlight(ctx, announcement)
	}
	if err != nil {
		return b, err
	}
	// Side by side, since a leader that stops in good order hands over long before it is gone.
	err = await.Both(ctx,
		func(ctx context.Context) error { return f.land(ctx, s, b.Victims, live) },
		b.awaitElection(s))
	if err != nil {
		return b, err
	}
	effect := history.Event{Kind: history.Effect, Queue: s.Queue.Name}
	if b.leavesMajority() {
		if b.After, err = b.awaitSurvivingLeader(ctx, s); err != nil {
			return b, err
		}
		effect.Raft = b.After.Raft()
	}
	return b, s.History.Record(effect)
}

func (f Fault) land(ctx context.Context, s Scene, victims []quorum.Node, live Traffic) error {
	err := s.Company.once(ctx, func(ctx context.Context) error {
		if f.strikeAll != nil {
			return f.strikeAll(ctx, s.Queue.Cluster)
		}
		return s.each(ctx, victims, f.strike)
	})
	if err != nil {
		return err
	}
	if err := s.record(history.Struck); err != nil {
		return err
	}
	if live != nil {
		if err := live.Probe(ctx); err != nil {
			return err
		}
	}
	if f.finish == nil {
		return nil
	}
	return s.Company.once(ctx, func(ctx context.Context) error { return f.finish(ctx, s, victims) })
}

// down lists the victims, unless the fault leaves them serving their queues.
func (b Blow) down() []quorum.Node {
	if b.Kind.Blocks() {
		return nil
	}
	return b.Victims
}

func (b Blow) struck(node quorum.Node) bool { return slices.Contains(b.down(), node) }

func (b Blow) leavesMajority() bool {
	left := slices.DeleteFunc(slices.Clone(b.Before.Members), b.struck)
	return len(left) >= quorum.Majority(len(b.Before.Members))
}

// awaitElection times the election, where one is due.
func (b Blow) awaitElection(s Scene) func(context.Context) error {
	return func(ctx context.Context) error {
		if !b.struck(b.Before.Leader) || !b.leavesMajority() {
			return nil
		}
		if _, err := b.awaitSurvivingLeader(ctx, s); err != nil {
			return err
		}
		return s.record(history.Elected)
	}
}

func (b Blow) awaitSurvivingLeader(ctx context.Context, s Scene) (cluster.Consensus, error) {
	return s.Queue.Without(b.down()).Await(ctx, "a survivor to lead "+s.Queue.Name, func(now cluster.Consensus) error {
		if b.struck(b.Before.Leader) && now.Term <= b.Before.Term {
			return fmt.Errorf("%s leads in term %d, which is no higher", now.Leader, now.Term)
		}
		return nil
	})
}

func (s Scene) each(ctx context.Context, nodes []quorum.Node, do func(*cluster.Node, context.Context) error) error {
	return await.Each(ctx, nodes, func(ctx context.Context, node quorum.Node) error { return do(s.Queue.Node(node), ctx) })
}

func (s Scene) record(kind history.Kind) error {
	return s.History.Record(history.Event{Kind: kind, Queue: s.Queue.Name})
}
