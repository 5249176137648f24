package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// shift is a worker at work.
type shift struct {
	*traffic.Worker
	*await.Task
	// source is the queue that it takes from.
	source   cluster.Queue
	released bool
}

func startShift(ctx context.Context, worker *traffic.Worker, source cluster.Queue) *shift {
	return &shift{Worker: worker, Task: await.Go(ctx, worker.Run), source: source}
}

func (p *play) endShifts() (err error) {
	for _, s := range []*shift{p.shift, p.bystander} {
		if s != nil {
			err = errors.Join(err, s.Stop())
		}
	}
	p.shift, p.bystander = nil, nil
	return err
}

// ensureShift starts a worker on the main queue, unless one is at work. It holds what it gets until it is allowed to go on.
func (p *play) ensureShift(ctx context.Context) error {
	if p.shift != nil {
		return nil
	}
	client, err := p.Client(ctx, "worker")
	if err != nil {
		return err
	}
	worker := traffic.NewWorker(client, p.setup.Working, p.effects)
	if delays := p.others(delay); delays != nil {
		worker.Onward = nil
		for _, q := range append(delays, p.others(parking)...) {
			worker.Onward = append(worker.Onward, q.Name)
		}
	}
	p.shift = startShift(ctx, worker, p.Queue)
	return nil
}

// startMover starts a worker that moves parked messages back to the main queue.
func startMover(ctx context.Context, p *play) error {
	const prefetch = 5
	client, err := p.Client(ctx, "mover")
	if err != nil {
		return err
	}
	// The last dead letters may still be on their way.
	if _, err := p.Queue.Await(ctx, p.Queue.Name+" to be empty", func(now cluster.Consensus) error { return holdsAtMost(0, now) }); err != nil {
		return err
	}
	source := p.others(parking)[0]
	p.shift = startShift(ctx, traffic.NewMover(client, source.Name, prefetch), source)
	return nil
}

// startBystander starts a second worker, on another node than the leader's, which only holds.
func startBystander(ctx context.Context, p *play) error {
	client, err := p.Client(ctx, "bystander")
	if err != nil {
		return err
	}
	client.Nodes = client.Nodes[1:]
	p.bystander = startShift(ctx, traffic.NewWorker(client, p.setup.Working, p.effects), p.Queue)
	return nil
}

func releaseBystander(_ context.Context, p *play) error {
	p.bystander.Release()
	return nil
}

// awaitLastDelay returns once a message has begun the longest wait.
func awaitLastDelay(ctx context.Context, p *play) error {
	delays := p.others(delay)
	_, err := delays[len(delays)-1].Await(ctx, "a last retry", func(now cluster.Consensus) error {
		if now.Ready == 0 {
			return errors.New("its delay queue is empty")
		}
		return nil
	})
	return err
}

// hold returns once the worker holds all that the broker will give it.
func hold(ctx context.Context, p *play) error {
	if err := p.ensureShift(ctx); err != nil {
		return err
	}
	w := p.shift
	return w.await(ctx, "the worker to hold all that it can", func(now cluster.Consensus) error {
		held := w.Progress().Held
		if p.bystander != nil {
			now.Unacked -= p.bystander.Progress().Held
		}
		full := now.Ready == 0 || !w.ForgetsPrefetch && w.Prefetch > 0 && held >= w.Prefetch
		if held == 0 || !full || !w.AutoAck && held != now.Unacked || w.AutoAck && held < p.sent {
			return fmt.Errorf("it holds %d, and the queue has %d ready and %d unacked", held, now.Ready, now.Unacked)
		}
		return nil
	})
}

// workOn has the worker deal with count messages, and hold the next.
func workOn(count int) Step {
	return func(ctx context.Context, p *play) error {
		if err := p.ensureShift(ctx); err != nil {
			return err
		}
		w := p.shift
		goal := w.Progress().Dealt + count
		w.Allow(count)
		if err := awaitProgress(ctx, "the worker's turns", w.Task, &w.Consumer, func(p traffic.Progress) bool { return p.Dealt >= goal }); err != nil {
			return err
		}
		return hold(ctx, p)
	}
}

// letWork has the worker deal with every message from now on, and does not wait for that.
func letWork(ctx context.Context, p *play) error {
	if err := p.ensureShift(ctx); err != nil || p.shift.released {
		return err
	}
	p.shift.released = true
	p.shift.Release()
	return nil
}

// work has the worker deal with every message, and ends its shift once no more can come.
func work(ctx context.Context, p *play) error {
	if err := letWork(ctx, p); err != nil {
		return err
	}
	w, delays := p.shift, p.others(delay)
	// A message can move between two looks, so the source is looked at before and after the
	// delay queues. If the worker has had nothing meanwhile, there was nothing anywhere.
	queues := slices.Concat([]cluster.Queue{w.source}, delays, []cluster.Queue{w.source})
	err := await.Until(ctx, "the worker to run out of work", consumerPatience, func(ctx context.Context) error {
		if err := w.Err(); err != nil {
			return await.Hopeless(err)
		}
		before := w.Progress()
		for _, q := range queues {
			now, err := q.Ask(ctx)
			if err != nil {
				return err
			}
			// With no delay queue, what waits for a dead-letter queue will not come back.
			if now.Ready+now.Unacked > 0 || delays != nil && now.Held > 0 {
				return fmt.Errorf("%s holds %d messages", q.Name, now.Held)
			}
		}
		if !before.Subscribed || before.Held > 0 || before != w.Progress() {
			return errors.New("it is still at work")
		}
		return nil
	})
	return errors.Join(err, p.endShifts())
}

func (w *shift) await(ctx context.Context, what string, wanted func(cluster.Consensus) error) error {
	_, err := w.source.Await(ctx, what, func(now cluster.Consensus) error {
		if err := w.Err(); err != nil {
			return await.Hopeless(err)
		}
		return wanted(now)
	})
	return err
}

// readStream reads all that was sent so far from the stream's start, and has the drain read it again from an offset.
func readStream(againFrom int64) Step {
	return func(ctx context.Context, p *play) error {
		client, err := p.Client(ctx, "first reader")
		if err != nil {
			return err
		}
		consumer := &traffic.Consumer{Client: client, Reading: traffic.Reading{From: new(int64)}}
		reading := await.Go(ctx, consumer.Run)
		err = awaitProgress(ctx, "the stream to be read", reading, consumer, func(now traffic.Progress) bool { return now.Received >= p.sent })
		p.Reading.From, p.Reading.ForgetsOffset = &againFrom, p.setup.ForgetsOffset
		return errors.Join(err, reading.Stop())
	}
}
