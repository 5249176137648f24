package scenario

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// Stage is where a scenario plays: one queue, and the history of what happens to it.
type Stage struct {
	fault.Scene
	// via is the node that new clients try first, if it matters.
	via quorum.Node
	// Reading is what the drain makes of the messages that it finds.
	Reading traffic.Reading
}

// NewStage sets the stage of the named scenario.
func NewStage(r *run.Run, name string, queue cluster.Queue, log *history.Writer) Stage {
	return Stage{Scene: fault.Scene{Queue: queue, History: log, Choices: choices(r.Seed, name), LogDir: r.Results.Dir(name)}}
}

// choices depend on the seed and the name alone, and so not on what ran before.
func choices(seed uint64, name string) *rand.Rand {
	return rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(name)))))
}

// Declare declares the queue once all nodes have joined, on a node of the seed's choice.
func (s Stage) Declare(ctx context.Context) (cluster.Consensus, error) {
	if err := s.Queue.AwaitJoined(ctx); err != nil {
		return cluster.Consensus{}, err
	}
	return s.declareOn(ctx, s.Queue.Nodes[s.Choices.IntN(s.Queue.Size)], "")
}

func (s Stage) declareOn(ctx context.Context, home *cluster.Node, serves string) (cluster.Consensus, error) {
	if s.Queue.MemberCount() == 1 {
		home = s.Queue.Nodes[s.Queue.Size-1] // it cannot move later, so it starts where a partition can cut it off
	}
	now, err := s.Queue.Declare(ctx, home)
	if err != nil {
		return now, err
	}
	return now, s.History.Record(history.Event{Kind: history.Declare, Queue: s.Queue.Name, Nodes: now.Members, Raft: now.Raft(), Serves: serves})
}

// on is the same stage around another queue.
func (s Stage) on(queue cluster.Queue) Stage {
	s.Queue, s.Reading = queue, traffic.Reading{}
	return s
}

// Publish sends count messages through a survivor, and returns once all are confirmed.
func (s Stage) Publish(ctx context.Context, count int, id func(i int) history.MessageID) error {
	client, err := s.Client(ctx, "publisher")
	if err != nil {
		return err
	}
	publisher := traffic.Publisher{Client: client}
	return publisher.PublishAll(ctx, count, id)
}

// Client connects to the nodes that are running now, in an order of the seed's choice.
func (s Stage) Client(ctx context.Context, name string) (traffic.Client, error) {
	survivors, err := s.Queue.Survivors(ctx)
	nodes := cluster.Endpoints(survivors)
	for i := range nodes {
		nodes[i].VHost = s.Queue.VHost
	}
	s.Choices.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	if i := slices.IndexFunc(nodes, func(e broker.Endpoint) bool { return e.Node == s.via }); i > 0 {
		nodes[0], nodes[i] = nodes[i], nodes[0]
	}
	return traffic.Client{Name: name, Queue: s.Queue.Name, Nodes: nodes, History: s.History}, err
}
