package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// raftPatience covers stock timing, under which an election can take over a minute, and a dead letter's retry six.
const raftPatience = 7 * time.Minute

// Queue is a queue of a cluster.
type Queue struct {
	*Cluster
	// VHost is empty for /.
	VHost string
	Name  string
	Shape Shape

	unasked []quorum.Node
}

// MemberCount is how many nodes should hold the queue.
func (q Queue) MemberCount() int {
	if q.Shape.Type == Classic || q.Shape.Type == Mirrored {
		return 1
	}
	return cmp.Or(q.Shape.Members, q.Size)
}

// Without is the queue as the other nodes see it. Nodes that are dying or cut off can be slow to answer.
func (q Queue) Without(nodes []quorum.Node) Queue {
	q.unasked = nodes
	return q
}

// Ask asks every running node for its own view, once.
func (q Queue) Ask(ctx context.Context) (Consensus, error) {
	nodes, err := q.Running(ctx)
	if err != nil {
		return Consensus{}, err
	}
	if len(nodes) < quorum.Majority(q.Size) {
		if nodes, err = q.Survivors(ctx); err != nil {
			return Consensus{}, await.Hopeless(err)
		}
	}
	nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return slices.Contains(q.unasked, n.Name) })
	views := make([]view, len(nodes))
	err = await.Each(ctx, nodes, func(ctx context.Context, node *Node) error {
		v := &views[slices.Index(nodes, node)]
		v.node = node.Name
		v.member, v.err = node.asker.Ask(ctx, q, node.members)
		return nil
	})
	if err != nil {
		return Consensus{}, err
	}
	return consensusOf(views, q.MemberCount(), q.Size)
}

// Unknown is true if a majority of the nodes know no such queue.
func (q Queue) Unknown(ctx context.Context) (bool, error) {
	_, err := q.Ask(ctx)
	return errors.Is(err, ErrNoQueue), context.Cause(ctx)
}

// Await returns the first consensus that wanted accepts.
func (q Queue) Await(ctx context.Context, what string, wanted func(Consensus) error) (Consensus, error) {
	return await.Value(ctx, what, raftPatience, func(ctx context.Context) (Consensus, error) {
		now, err := q.Ask(ctx)
		if errors.Is(err, ErrNoQueue) {
			return now, await.Hopeless(fmt.Errorf("%s: %w", q.Name, err))
		}
		if err != nil {
			return now, err
		}
		return now, wanted(now)
	})
}

// AwaitLeader returns who leads.
func (q Queue) AwaitLeader(ctx context.Context) (Consensus, error) {
	return q.Await(ctx, "a majority to agree on the leader of "+q.Name, func(Consensus) error { return nil })
}

// LeadFrom has node lead the queue, with every member following.
func (q Queue) LeadFrom(ctx context.Context, node quorum.Node) error {
	_, err := q.Await(ctx, string(node)+" to lead "+q.Name, func(now Consensus) error {
		if err := q.allUp(now); err != nil || now.Leader == node {
			return err
		}
		return errors.Join(fmt.Errorf("%s leads", now.Leader), q.Node(now.Leader).handOver(ctx, q, node))
	})
	return err
}

// AwaitInStep returns once every member follows the leader, and has applied
// all that the leader had when they were first seen to.
func (q Queue) AwaitInStep(ctx context.Context) (Consensus, *history.Sync, error) {
	var goal uint64
	now, err := q.Await(ctx, "every member of "+q.Name+" to be in step", func(now Consensus) error {
		if err := q.allUp(now); err != nil {
			return err
		}
		if goal == 0 {
			goal = now.applied[now.Leader]
		}
		for _, node := range now.Up {
			if now.applied[node] < goal {
				return fmt.Errorf("%s has applied index %d of %d", node, now.applied[node], goal)
			}
		}
		return nil
	})
	return now, &history.Sync{Goal: goal, Applied: now.applied}, err
}

// CheckMembers is an error unless the queue has as many members as it should.
func (q Queue) CheckMembers(now Consensus) error {
	if len(now.Members) != q.MemberCount() {
		return fmt.Errorf("%s has members on %s, and should have %d", q.Name, quorum.Join(now.Members), q.MemberCount())
	}
	return nil
}

func (q Queue) allUp(now Consensus) error {
	if len(now.Up) != q.MemberCount() {
		return fmt.Errorf("only %s follow %s in term %d", quorum.Join(now.Up), now.Leader, now.Term)
	}
	return q.CheckMembers(now)
}
