package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// ErrNoQueue means that a majority of the nodes know no queue of that name.
var ErrNoQueue = errors.New("the queue does not exist")

// Consensus is what a majority of a queue's members agree on, the leader among them.
type Consensus struct {
	Leader quorum.Node
	Term   uint64
	// Up lists the members that name this leader in this term.
	Up []quorum.Node

	// The rest is the leader's word.
	Members []quorum.Node
	Contents
	Identity

	applied map[quorum.Node]uint64
	// unaware lists the nodes that know no such queue.
	unaware []quorum.Node
}

// Raft is the consensus as a history records it.
func (c Consensus) Raft() *history.Raft { return &history.Raft{Leader: c.Leader, Term: c.Term} }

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
func consensusOf(views []view, members, nodes int) (Consensus, error) {
	var unaware []quorum.Node
	var said []string
	for _, v := range views {
		if said = append(said, v.String()); v.Role == NoQueue {
			unaware = append(unaware, v.node)
		}
	}
	for _, leader := range views {
		if leader.Role != Leader {
			continue
		}
		c := Consensus{
			Leader: leader.node, Term: leader.Term, Members: leader.Members,
			Contents: leader.Contents, Identity: leader.Identity, applied: map[quorum.Node]uint64{}, unaware: unaware,
		}
		for _, v := range views {
			if v.Leader == c.Leader && v.Term == c.Term && (v.node == c.Leader || v.Role == Follower) {
				c.Up = append(c.Up, v.node)
				c.applied[v.node] = v.Applied
			}
		}
		if len(c.Up) >= quorum.Majority(members) && slices.Contains(c.Up, c.Leader) {
			return c, nil
		}
	}
	if len(unaware) >= quorum.Majority(nodes) {
		return Consensus{}, ErrNoQueue
	}
	return Consensus{}, fmt.Errorf("no majority names one leader (%s)", strings.Join(said, "; "))
}
