package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

const feedInterval = 20 * time.Millisecond

// feeds send messages to the queues of a pure consumer, straight to the nodes.
type feeds struct {
	task *await.Task
	// enough is closed to end them in good order, and ended once they have.
	enough, ended chan struct{}
	sent          atomic.Int64
}

func (t *trial) startFeeds(ctx context.Context) *feeds {
	f := &feeds{enough: make(chan struct{}), ended: make(chan struct{})}
	f.task = await.Go(ctx, func(ctx context.Context) error {
		defer close(f.ended)
		return await.Each(ctx, t.app.Feeds, func(ctx context.Context, feed config.Feed) error { return t.feed(ctx, f, feed) })
	})
	return f
}

func (t *trial) feed(ctx context.Context, f *feeds, feed config.Feed) error {
	client := traffic.Client{Name: "feed", Queue: feed.Queue, Nodes: cluster.Endpoints(t.cluster.Nodes), History: inVHost{t.director, feed.VHost}}
	for i := range client.Nodes {
		client.Nodes[i].VHost = feed.VHost
	}
	slices.Reverse(client.Nodes) // away from the application's node
	publisher := traffic.Publisher{Client: client, Publishing: traffic.Publishing{
		ContentType: feed.ContentType,
		Body:        func(id history.MessageID) []byte { return []byte(strings.ReplaceAll(feed.Body, "{id}", string(id))) },
	}}
	// The queue is the application's to declare, since only it knows how.
	declared := func(q *topology.Queue) bool { return q.Ref == topology.Ref{VHost: feed.VHost, Name: feed.Queue} }
	for tick, begun := time.Tick(feedInterval), false; ; {
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), publisher.Close())
		case <-f.enough:
			if !begun {
				t.Terminal.Warn(fmt.Sprintf("the queue %q was not fed, since neither the application nor QG_DEFINITIONS declared it", feed.Queue))
			}
			return publisher.Close()
		case <-tick:
		}
		if begun = begun || slices.ContainsFunc(t.tap.Queues(), declared); !begun {
			continue
		}
		err := publisher.Send(ctx, history.MessageID(fmt.Sprintf("%s-%d", t.ID, f.sent.Add(1))))
		if err == nil {
			err = publisher.Settle(ctx)
		}
		if err != nil {
			return errors.Join(fmt.Errorf("feeding %s: %w", feed.Queue, err), publisher.Close())
		}
	}
}

func (f *feeds) stop(ctx context.Context) error {
	close(f.enough)
	select {
	case <-f.ended:
	case <-ctx.Done():
	}
	return f.task.Stop()
}

type inVHost struct {
	traffic.Recorder
	vhost string
}

func (r inVHost) Record(events ...history.Event) error {
	for i := range events {
		events[i].VHost = r.vhost
	}
	return r.Recorder.Record(events...)
}
