package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/traffic"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// metricsPatience is many times the 5 s at which the broker's figures are renewed.
const metricsPatience = 2 * time.Minute

func (p *play) measured(name string, value float64, unit string) error {
	return p.History.Record(history.Event{Kind: history.Measured, Measure: &verdict.Measure{Name: name, Value: value, Unit: unit}})
}

// timeConfirms sends count messages one at a time.
func timeConfirms(count int) Step {
	return func(ctx context.Context, p *play) error {
		millis := make([]float64, count)
		for i := range millis {
			began := time.Now()
			if err := publish(1)(ctx, p); err != nil {
				return err
			}
			millis[i] = time.Since(began).Seconds() * 1000
		}
		slices.Sort(millis)
		return errors.Join(p.measured("confirm latency, median", millis[count/2], "ms"), p.measured("confirm latency, 99th percentile", millis[count*99/100], "ms"))
	}
}

// timeThroughput sends count messages with a full window.
func timeThroughput(count int) Step {
	return func(ctx context.Context, p *play) error {
		began := time.Now()
		if err := publish(count)(ctx, p); err != nil {
			return err
		}
		return p.measured("throughput", float64(count)/time.Since(began).Seconds(), "a second")
	}
}

// weighWrites sends count messages by each route in turn, and sees what all nodes write to storage for them.
func weighWrites(count int) Step {
	return func(ctx context.Context, p *play) error {
		before, err := p.Queue.Rest(ctx)
		if err := errors.Join(err, p.ensurePublisher(ctx)); err != nil {
			return err
		}
		for _, route := range p.routes() {
			p.publisher.Routes = []traffic.Route{route}
			if err := publish(count)(ctx, p); err != nil {
				return err
			}
			after, err := p.Queue.Rest(ctx)
			if err != nil {
				return err
			}
			name := fmt.Sprintf("bytes written per byte published, fanout to %d", len(route.Queues))
			if err := p.measured(name, float64(after-before)/float64(count*p.setup.Publishing.BodySize), ""); err != nil {
				return err
			}
			before = after
		}
		return nil
	}
}

// weighBacklog lets the backlog grow to each size in turn, and sees how much more memory all nodes use.
func weighBacklog(sizes ...int) Step {
	return func(ctx context.Context, p *play) error {
		if _, err := p.Queue.Rest(ctx); err != nil {
			return err
		}
		empty, err := p.Queue.LiveBytes(ctx)
		if err != nil {
			return err
		}
		for _, size := range sizes {
			if err := publish(size-p.sent)(ctx, p); err != nil {
				return err
			}
			used, err := p.Queue.LiveBytes(ctx)
			if err != nil {
				return err
			}
			if err := p.measured(fmt.Sprintf("memory for a backlog of %d", size), float64(used-empty)/1e6, "MB"); err != nil {
				return err
			}
		}
		return nil
	}
}

// readMetrics records the management API's figures for the main queue at rest. They lag, so it
// gives them the time to catch up with the leader's own. Whether they are right is for the judge.
func readMetrics(ctx context.Context, p *play) error {
	dead := p.others(parking)[0]
	source, err := p.Queue.Await(ctx, "the dead letters to arrive", func(now cluster.Consensus) error { return holdsAtMost(now.Ready+now.Unacked, now) })
	if err != nil {
		return err
	}
	target, err := dead.AwaitLeader(ctx)
	if err != nil {
		return err
	}
	node, own := p.Queue.Node(source.Leader), history.Depth{Ready: source.Ready, Unacked: source.Unacked, Dead: target.Held}
	var last *history.Depth
	err = await.Until(ctx, "the management API to catch up", metricsPatience, func(ctx context.Context) (err error) {
		var seen history.Depth
		if seen.Ready, seen.Unacked, err = node.Monitored(ctx, p.Queue.Name); err == nil {
			seen.Dead, _, err = node.Monitored(ctx, dead.Name)
		}
		if err != nil {
			if ctx.Err() == nil {
				last = nil // an API that has stopped answering has said nothing wrong
			}
			return err
		}
		if last = &seen; seen != own {
			return fmt.Errorf("it says %+v", seen)
		}
		return nil
	})
	if last == nil || ctx.Err() != nil {
		return err
	}
	return p.History.Record(history.Event{Kind: history.Metrics, Queue: p.Queue.Name, Node: node.Name, Depth: last})
}
