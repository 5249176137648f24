// Package fault breaks nodes, proves that it did, and heals them.
package fault

import (
	"context"
	"fmt"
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
	// strike returns once the node is seen to be broken.
	strike func(*cluster.Node, context.Context) error
}

// Target chooses the nodes to strike.
type Target func(now cluster.Consensus) []quorum.Node

// Leader is the node that leads the queue at the moment of the fault.
func Leader(now cluster.Consensus) []quorum.Node { return []quorum.Node{now.Leader} }

// Stop shuts nodes down in good order.
func Stop(target Target) Fault { return Fault{history.Stop, target, (*cluster.Node).Stop} }

// Kill ends nodes with SIGKILL.
func Kill(target Target) Fault { return Fault{history.Kill, target, (*cluster.Node).Kill} }

// Outcome is who led the queue before a fault, and after it.
type Outcome struct{ Before, After cluster.Consensus }

// Inject asks who leads, strikes, and returns once the effect is proven.
func (f Fault) Inject(ctx context.Context, queue cluster.Queue, log *history.Writer) (o Outcome, err error) {
	if o.Before, err = queue.AwaitLeader(ctx); err != nil {
		return o, err
	}
	victims := f.target(o.Before)
	fault := &history.Fault{Kind: f.kind, Nodes: victims}
	if err := log.Record(history.Event{Kind: history.Inject, Queue: queue.Name, Fault: fault, Raft: o.Before.Raft()}); err != nil {
		return o, err
	}
	err = await.Each(ctx, victims, func(ctx context.Context, victim quorum.Node) error { return f.strike(queue.Node(victim), ctx) })
	if err != nil {
		return o, err
	}
	o.After, err = queue.Await(ctx, "a survivor to lead "+queue.Name+" in a higher term", func(now cluster.Consensus) error {
		if slices.Contains(victims, now.Leader) || now.Term <= o.Before.Term {
			return fmt.Errorf("%s leads in term %d", now.Leader, now.Term)
		}
		return nil
	})
	if err != nil {
		return o, err
	}
	return o, log.Record(history.Event{Kind: history.Effect, Queue: queue.Name, Raft: o.After.Raft()})
}
