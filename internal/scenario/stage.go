// Package scenario puts a queue, traffic and faults together.
package scenario

import (
	"context"
	"math/rand/v2"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// Stage is where a scenario plays: one queue, and the history of what happens to it.
type Stage struct {
	Queue   cluster.Queue
	History *history.Writer
	// Choices is seeded, and makes every choice that is ours to make.
	Choices *rand.Rand
}

// Declare declares the queue once all nodes have joined, on a node of the seed's choice.
func (s Stage) Declare(ctx context.Context) (cluster.Consensus, error) {
	if err := s.Queue.AwaitJoined(ctx); err != nil {
		return cluster.Consensus{}, err
	}
	return s.Queue.Declare(ctx, s.Queue.Nodes[s.Choices.IntN(len(s.Queue.Nodes))])
}

// Publish sends count messages through a survivor, and returns once all are confirmed.
func (s Stage) Publish(ctx context.Context, count int, id func(i int) history.MessageID) error {
	client, err := s.client(ctx, "publisher")
	if err != nil {
		return err
	}
	publisher := traffic.Publisher{Client: client}
	return publisher.PublishAll(ctx, count, id)
}

// client connects to the nodes that are running now, in an order of the seed's choice.
func (s Stage) client(ctx context.Context, name string) (traffic.Client, error) {
	survivors, err := s.Queue.Survivors(ctx)
	nodes := cluster.Endpoints(survivors)
	s.Choices.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return traffic.Client{Name: name, Queue: s.Queue.Name, Nodes: nodes, History: s.History}, err
}
