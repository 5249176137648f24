// Package traffic holds the publishers and consumers. They only record: what
// their events mean is for the judge to say.
package traffic

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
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
	return history.Event{Kind: kind, ID: history.MessageID(m.ID), Queue: c.Queue, Node: node, Client: c.Name, Resend: m.Resend}
}

// bodyOf derives a body from its id, so that any process can check a delivery.
func bodyOf(id string) []byte {
	sum := sha256.Sum256([]byte(id))
	body := make([]byte, 0, len(id)+1+2*len(sum))
	return hex.AppendEncode(append(append(body, id...), ' '), sum[:])
}
