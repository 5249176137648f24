package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/scenario"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

const (
	recordingMessages = 30_000
	recordingRounds   = 7
)

// loop is a way to fill a queue and to empty it, with what that took each time.
type loop struct {
	publish, consume    func(ctx context.Context, count int) error
	published, consumed []cost
}

// recording has our traffic, and the tap, take turns with bare loops on one node.
func (b *bench) recording(ctx context.Context) error {
	scenario.ClaimTemporary(b.Run)
	c, _, err := scenario.Boot(ctx, b.Run, cluster.SpecOf(b.Settings), b.image)
	if err != nil {
		return err
	}
	defer c.Close()
	queue, node := cluster.Queue{Cluster: c, Name: "quorumgate.bench"}, c.Nodes[0]
	log, err := history.Create(filepath.Join(b.scratch, "traffic.jsonl"), history.Header{Started: time.Now()})
	if err != nil {
		return err
	}
	defer log.Close()
	with := recorded{traffic.Client{Name: "bench", Queue: queue.Name, Nodes: cluster.Endpoints(c.Nodes), History: log}}
	direct := bare{node.AMQP.Address.String(), c.Login, queue.Name, bodySize}
	tapped, tap, err := direct.throughTap(ctx, c, log)
	if err != nil {
		return err
	}
	defer tap.Close()
	loops := []*loop{
		{publish: direct.publish, consume: direct.consume}, {publish: with.publish, consume: with.consume}, {publish: tapped.publish, consume: tapped.consume},
	}
	err = b.Terminal.Step("traffic and the tap, in turns with bare loops", func() (_ string, err error) {
		for i := 0; i < len(loops)*recordingRounds && err == nil; i++ {
			err = loops[i%len(loops)].take(ctx, queue)
		}
		return "", err
	})
	if err != nil {
		return err
	}
	b.compareRates("", loops[1], loops[0], "at least 0.9")
	b.compareRates(" through the tap", loops[2], loops[0], "at least 0.85")
	return b.tapMemory(ctx, tapped)
}

func (b *bench) compareRates(how string, ours, theirs *loop, target string) {
	compare := func(what string, ours, theirs cost) {
		b.row(what, fmt.Sprintf("%.0f a second", recordingMessages/ours.wall.Seconds()), "")
		b.row(what+" / bare loop", theirs.times(ours), target)
	}
	compare("publishing"+how, median(ours.published), median(theirs.published))
	compare("consuming"+how, median(ours.consumed), median(theirs.consumed))
}

// take starts with a new queue, since the last turn's final acks may have been lost.
func (l *loop) take(ctx context.Context, queue cluster.Queue) error {
	if err := queue.Delete(ctx); err != nil {
		return err
	}
	if _, err := queue.Declare(ctx, queue.Nodes[0]); err != nil {
		return err
	}
	published, err := timed(func() error { return l.publish(ctx, recordingMessages) })
	if err != nil {
		return err
	}
	consumed, err := timed(func() error { return l.consume(ctx, recordingMessages) })
	l.published, l.consumed = append(l.published, published), append(l.consumed, consumed)
	return err
}

// recorded is the product's own traffic.
type recorded struct{ client traffic.Client }

func (r recorded) publish(ctx context.Context, count int) error {
	publisher := traffic.Publisher{Client: r.client}
	return publisher.PublishAll(ctx, count, func(i int) history.MessageID { return history.MessageID(strconv.Itoa(i)) })
}

func (r recorded) consume(ctx context.Context, count int) error {
	ctx, done := context.WithCancel(ctx)
	defer done()
	consumer := traffic.Consumer{Client: r.client}
	consumer.History = &countdown{r.client.History, count, done}
	return consumer.Run(ctx)
}

// countdown calls done once enough acks are recorded.
type countdown struct {
	traffic.Recorder
	left int
	done func()
}

func (c *countdown) Record(events ...history.Event) error {
	if len(events) > 0 && events[0].Kind == history.Ack {
		if c.left -= len(events); c.left <= 0 {
			c.done()
		}
	}
	return c.Recorder.Record(events...)
}
