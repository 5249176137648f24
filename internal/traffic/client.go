// Package traffic holds the publishers and consumers. They only record: what
// their events mean is for the judge to say.
package traffic

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const connectPatience = 3 * time.Minute

// Recorder takes events on their way to the history.
type Recorder interface {
	Record(events ...history.Event) error
}

// Client is what publishers and consumers have in common.
type Client struct {
	Name  string
	Queue string
	// Nodes are tried in turn, from the first, whenever a connection is needed.
	Nodes   []broker.Endpoint
	History Recorder

	tries int
	// recall makes the client leave its connection, and start again from the first node.
	recall chan struct{}
}

// connect returns the first connection that setUp can make something of.
func connect[T any](ctx context.Context, c *Client, setUp func(context.Context, *broker.Conn) (T, error)) (T, error) {
	return await.Value(ctx, c.Name+" to connect", connectPatience, func(ctx context.Context) (ready T, err error) {
		node := c.Nodes[c.tries%len(c.Nodes)]
		c.tries++
		conn, err := broker.Dial(ctx, node, c.Name)
		if err != nil {
			return ready, err
		}
		if ready, err = setUp(ctx, conn); err != nil {
			conn.Close()
		}
		return ready, err
	})
}

func (c *Client) event(kind history.Kind, node quorum.Node, m broker.Message) history.Event {
	return history.Event{Kind: kind, ID: history.MessageID(m.ID), Queue: c.Queue, Node: node, Client: c.Name, Resend: m.Resend, Retry: m.Retry}
}

// bodyOf derives a body from its id and its size, so that any process can check a delivery.
// It is no shorter than the id and one checksum.
func bodyOf(id string, size int) []byte {
	size = max(size, len(id)+1+hex.EncodedLen(sha256.Size))
	sum := sha256.Sum256(strconv.AppendInt([]byte(id+" "), int64(size), 10))
	body := append(append(make([]byte, 0, size), id...), ' ')
	for len(body) < size {
		body = hex.AppendEncode(body, sum[:])
	}
	return body[:size]
}

func intact(m broker.Message) bool { return bytes.Equal(m.Body, bodyOf(m.ID, len(m.Body))) }
