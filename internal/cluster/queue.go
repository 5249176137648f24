package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// raftPatience covers an election under stock timing, which can take over a minute.
const raftPatience = 2 * time.Minute

// ErrNoQueue means that a majority of the nodes know no queue of that name.
var ErrNoQueue = errors.New("the queue does not exist")

// Queue is a quorum queue in the vhost /, with a member on every node.
type Queue struct {
	*Cluster
	Name string
}

// Consensus is what a majority of a queue's members agree on, the leader among them.
type Consensus struct {
	Leader quorum.Node
	Term   uint64
	// Up lists the members that name this leader in this term.
	Up []quorum.Node

	// The rest is the leader's word. Held counts messages, ready or unacked.
	Members   []quorum.Node
	Held      int
	Consumers int

	applied map[quorum.Node]uint64
}

// Raft is the consensus as a history records it.
func (c Consensus) Raft() *history.Raft { return &history.Raft{Leader: c.Leader, Term: c.Term} }

// Declare declares the queue through node, which then leads it, and checks that every member really exists.
func (q Queue) Declare(ctx context.Context, node *Node) (Consensus, error) {
	conn, err := broker.Dial(ctx, node.AMQP, "declare")
	if err != nil {
		return Consensus{}, err
	}
	defer conn.Close()
	if err := conn.DeclareQuorumQueue(ctx, q.Name, q.Size); err != nil {
		return Consensus{}, err
	}
	// A node may hear of the queue a moment after it is declared, so here ErrNoQueue is no reason to give up.
	return await.Value(ctx, "a member of "+q.Name+" on every node", raftPatience, func(ctx context.Context) (Consensus, error) {
		now, err := q.Ask(ctx)
		if err != nil {
			return now, err
		}
		return now, q.allUp(now)
	})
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
	views := make([]view, len(nodes))
	err = await.Each(ctx, nodes, func(ctx context.Context, node *Node) error {
		v := &views[slices.Index(nodes, node)]
		v.node = node.Name
		v.member, v.err = node.member(ctx, q.Name)
		return nil
	})
	if err != nil {
		return Consensus{}, err
	}
	return consensusOf(views, q.Size)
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

// AwaitInStep returns once every member follows the leader, and has applied
// all that the leader had when they were first seen to.
func (q Queue) AwaitInStep(ctx context.Context) (Consensus, error) {
	var goal uint64
	return q.Await(ctx, "every member of "+q.Name+" to be in step", func(now Consensus) error {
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
}

// CheckMembers is an error unless the queue has one member for each node.
func (q Queue) CheckMembers(now Consensus) error {
	if len(now.Members) != q.Size {
		return fmt.Errorf("%s has members only on %s, and not on all %d nodes", q.Name, quorum.Join(now.Members), q.Size)
	}
	return nil
}

func (q Queue) allUp(now Consensus) error {
	if len(now.Up) != q.Size {
		return fmt.Errorf("only %s follow %s in term %d", quorum.Join(now.Up), now.Leader, now.Term)
	}
	return q.CheckMembers(now)
}

// view is a node's answer, or why it gave none.
type view struct {
	member
	node quorum.Node
	err  error
}

func (v view) String() string {
	switch {
	case v.err != nil:
		return v.err.Error()
	case v.Leader == "":
		return fmt.Sprintf("%s: %s", v.node, v.Role)
	}
	return fmt.Sprintf("%s: %s, names %s in term %d", v.node, v.Role, v.Leader, v.Term)
}

// consensusOf believes a leader only if a majority does, since one that is cut off goes on believing in itself.
func consensusOf(views []view, size int) (Consensus, error) {
	var unaware int
	var said []string
	for _, leader := range views {
		said = append(said, leader.String())
		if leader.Role == NoQueue {
			unaware++
		}
		if leader.Role != Leader {
			continue
		}
		c := Consensus{
			Leader: leader.node, Term: leader.Term, Members: leader.Members,
			Held: leader.Held, Consumers: leader.Consumers, applied: map[quorum.Node]uint64{},
		}
		for _, v := range views {
			if v.Leader == c.Leader && v.Term == c.Term && (v.node == c.Leader || v.Role == Follower) {
				c.Up = append(c.Up, v.node)
				c.applied[v.node] = v.Applied
			}
		}
		if len(c.Up) >= quorum.Majority(size) && slices.Contains(c.Up, c.Leader) {
			return c, nil
		}
	}
	if unaware >= quorum.Majority(size) {
		return Consensus{}, ErrNoQueue
	}
	return Consensus{}, fmt.Errorf("no majority names one leader (%s)", strings.Join(said, "; "))
}
