package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/tap"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// lead is a queue, and the node that leads it.
type lead struct {
	ref    topology.Ref
	queue  cluster.Queue
	leader quorum.Node
}

func (t *trial) discover(ctx context.Context, ref topology.Ref) (cluster.Queue, cluster.Consensus, error) {
	queue, _, err := cluster.Queue{Cluster: t.cluster, VHost: ref.VHost, Name: ref.Name}.Discover(ctx)
	if err != nil {
		return queue, cluster.Consensus{}, err
	}
	now, _, err := queue.AwaitInStep(ctx)
	return queue, now, err
}

// leads returns the lasting queues that the application uses, once all their members are in step.
func (t *trial) leads(ctx context.Context) ([]lead, error) {
	used := t.director.usedQueues()
	queues := slices.DeleteFunc(t.tap.Queues(), func(q *topology.Queue) bool { return q.Temporary() || !slices.Contains(used, q.Ref) })
	leads := make([]lead, len(queues))
	err := await.Each(ctx, queues, func(ctx context.Context, q *topology.Queue) error {
		queue, now, err := t.discover(ctx, q.Ref)
		if err == nil {
			leads[slices.Index(queues, q)] = lead{q.Ref, queue, now.Leader}
		}
		if errors.Is(err, cluster.ErrNoQueue) { // it is not durable, and went with its node
			return nil
		}
		return err
	})
	return slices.DeleteFunc(leads, func(l lead) bool { return l.leader == "" }), err
}

// drain reads the queues that were used, and any other that holds a message.
// Those that can dead-letter go first, so that they send the others nothing more.
func (t *trial) drain(ctx context.Context) (string, error) {
	used, standing := t.director.usedQueues(), t.tap.Queues()
	var read atomic.Int64
	marker := func() history.MessageID { return history.MessageID(fmt.Sprintf("marker-%s-%d", t.ID, read.Add(1))) }
	for _, expiring := range []bool{true, false} {
		err := await.Each(ctx, standing, func(ctx context.Context, q *topology.Queue) error {
			if expiring != (q.TTL != nil || q.DeadLetter != nil) {
				return nil
			}
			return t.drainOne(ctx, q.Ref, slices.Contains(used, q.Ref), marker)
		})
		if err != nil {
			return "", err
		}
	}
	for _, ref := range used {
		if !slices.ContainsFunc(standing, func(q *topology.Queue) bool { return q.Ref == ref }) {
			if err := t.recordGone(ref); err != nil {
				return "", err
			}
		}
	}
	return fmt.Sprintf("queues read: %d", read.Load()), nil
}

func (t *trial) drainOne(ctx context.Context, ref topology.Ref, used bool, marker func() history.MessageID) error {
	queue, now, err := t.discover(ctx, ref)
	switch {
	case errors.Is(err, cluster.ErrNoQueue):
		return t.recordGone(ref)
	case err != nil || !used && now.Held == 0:
		return err
	}
	stage := t.stage(queue)
	stage.Reading.Identify = tap.Identify
	if err := stage.History.Record(history.Event{Kind: history.Declare, Queue: ref.Name, Nodes: now.Members}); err != nil {
		return err
	}
	if _, err := stage.Drain(ctx, marker()); err != nil {
		return fmt.Errorf("reading the %s: %w", ref.Subject(topology.OfQueue), err)
	}
	return nil
}

func (t *trial) recordGone(ref topology.Ref) error {
	return t.log.Record(history.Event{Kind: history.Gone, VHost: ref.VHost, Queue: ref.Name, Reason: "the queue no longer exists"})
}
