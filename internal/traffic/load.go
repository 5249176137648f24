package traffic

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/inbox"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const (
	leastClients = 3
	// Between faults, one publisher sends a burst at each beat: 400 messages a
	// second in all, which leaves a small machine the CPU to boot a node.
	beat  = 10 * time.Millisecond
	burst = 4
	// loadWindow stays below Window, to leave room for probes.
	loadWindow   = 64
	probes       = 16
	loadPrefetch = 32
	// A beat that is later than this shows that we were starved or suspended.
	shortestLapse = 10 * beat
)

// Load is live traffic: a publisher and a consumer at home on every node. The
// consumers stay a backlog behind, so that confirmed messages are always at stake.
// It follows its clients by the events that they record.
type Load struct {
	queue string
	log   *history.Writer
	task  *await.Task
	// credit lets consumers ack one message for each that is confirmed.
	credit chan struct{}

	mu      sync.Mutex
	sources []*source
	sinks   []*sink
	pace    pace
	// withheld is how many more confirms go to the backlog, and give no credit.
	withheld int
	// on is true between the events TrafficOn and TrafficOff.
	on       bool
	lastBeat time.Time
}

type pace int

const (
	halted pace = iota
	steady
	// surging keeps every window full.
	surging
)

// source is a publisher, and how far it has got. Its messages are numbered from 1, and answered in order.
type source struct {
	Publisher
	feed                            chan history.MessageID
	issued, answered, lastConfirmed int
	inFlight                        int
	node                            quorum.Node
	// heard is when it last had a confirm, or began to wait for one. A channel that only nacks is as stalled as a silent one.
	heard  time.Time
	nacked bool
	// homing sources get no new messages, so that they can reconnect with none in flight.
	homing bool
}

// sink is a consumer, and the node of its last delivery.
type sink struct {
	Consumer
	node quorum.Node
}

// StartLoad starts the clients. The caller must Stop them.
func StartLoad(ctx context.Context, queue string, nodes []broker.Endpoint, log *history.Writer, habits Publishing, effects *inbox.DB) *Load {
	l := &Load{queue: queue, log: log, credit: make(chan struct{}, math.MaxInt32), pace: steady, lastBeat: time.Now()}
	jobs := []func(context.Context) error{l.keepPace}
	for i := range max(len(nodes), leastClients) {
		home := i % len(nodes)
		client := func(role string, observe func(history.Event)) Client {
			return Client{
				Name: fmt.Sprint(role, i+1), Queue: queue, Nodes: slices.Concat(nodes[home:], nodes[:home]),
				History: observed{l, observe}, recall: make(chan struct{}, 1),
			}
		}
		from, to := &source{feed: make(chan history.MessageID, Window)}, &sink{}
		from.Publisher = Publisher{Client: client("p", func(e history.Event) { l.follow(from, e) }), Publishing: habits, supervised: true}
		to.Consumer = Consumer{Client: client("c", func(e history.Event) { to.node = e.Node }), Reading: Reading{Effects: effects}, credit: l.credit, prefetch: loadPrefetch}
		l.sources, l.sinks = append(l.sources, from), append(l.sinks, to)
		jobs = append(jobs, to.Run, func(ctx context.Context) error { return from.Run(ctx, from.feed) })
	}
	l.task = await.Go(ctx, func(ctx context.Context) error {
		return await.Each(ctx, jobs, func(jobsCtx context.Context, job func(context.Context) error) error {
			err := job(jobsCtx)
			if ctx.Err() != nil {
				err = nil // we were stopped
			}
			// Whichever ends first, all do.
			return errors.Join(err, l.turnOff())
		})
	})
	return l
}

// Stop ends the clients at once. What is in flight stays unknown.
func (l *Load) Stop() error { return l.task.Stop() }

// turnOff ends the time in which a gap is the brokers' doing.
func (l *Load) turnOff() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pace = halted; !l.on {
		return nil
	}
	defer func() { l.on = false }()
	return l.record(history.Event{Kind: history.TrafficOff, Queue: l.queue})
}

// record puts any lapse of ours in front of the events, so that the brokers are not blamed for it.
func (l *Load) record(events ...history.Event) error {
	if late := time.Since(l.lastBeat); l.on && late > shortestLapse {
		l.lastBeat = time.Now()
		events = slices.Concat([]history.Event{{Kind: history.Lapse, For: history.Offset(late.Microseconds())}}, events)
	}
	return l.log.Record(events...)
}

// observed records a client's events and shows them to the load, as one step.
type observed struct {
	load    *Load
	observe func(history.Event)
}

func (o observed) Record(events ...history.Event) error {
	o.load.mu.Lock()
	defer o.load.mu.Unlock()
	for _, e := range events {
		o.observe(e)
	}
	return o.load.record(events...)
}

func (l *Load) follow(s *source, e history.Event) {
	if e.Kind == history.Blocked {
		return
	}
	if s.node = e.Node; e.Kind != history.Publish {
		s.nacked = e.Kind == history.Refuse
	}
	if !s.nacked && (e.Kind != history.Publish || s.inFlight == 0) {
		s.heard = time.Now()
	}
	if e.Kind == history.Publish {
		s.inFlight++
		return
	}
	if s.inFlight--; e.Kind == history.Unknown {
		return // it will be sent again
	}
	if s.answered++; e.Kind == history.Refuse {
		return
	}
	s.lastConfirmed = s.answered
	if l.withheld > 0 {
		l.withheld--
	} else {
		l.credit <- struct{}{}
	}
	if l.pace == surging {
		s.issue(1, loadWindow)
	}
}

func (l *Load) keepPace(ctx context.Context) error {
	beats := time.NewTicker(beat)
	defer beats.Stop()
	for turn := 0; ; turn++ {
		select {
		case <-ctx.Done():
			return nil
		case <-beats.C:
		}
		if err := l.beat(l.sources[turn%len(l.sources)]); err != nil {
			return err
		}
	}
}

func (l *Load) beat(s *source) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case s.homing && s.answered == s.issued:
		s.sendHome()
		s.homing = false
	case l.pace != halted:
		s.issue(burst, loadWindow)
	}
	err := l.record()
	l.lastBeat = time.Now()
	return err
}

// issue hands the publisher up to count new messages, as long as fewer than limit are unanswered.
func (s *source) issue(count, limit int) {
	for ; count > 0 && s.issued-s.answered < limit && !s.homing; count-- {
		s.issued++
		s.feed <- history.MessageID(fmt.Sprintf("%s-%d", s.Name, s.issued))
	}
}

func (c *Client) home() quorum.Node { return c.Nodes[0].Node }

func (c *Client) sendHome() {
	select {
	case c.recall <- struct{}{}:
	default: // it has been told already
	}
}
