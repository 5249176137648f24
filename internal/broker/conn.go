// Package broker is the product's only importer of amqp091-go. That library's calls can
// hang for ever; here each has a deadline, enforced by closing the socket.
package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/quorumgate/quorumgate/internal/quorum"
)

const (
	callPatience  = 30 * time.Second
	closePatience = 2 * time.Second
	heartbeat     = 5 * time.Second
)

var errSilent = fmt.Errorf("no answer within %s", callPatience)

// Login is a user of the brokers.
type Login struct{ User, Password string }

// Endpoint is how a client reaches one node.
type Endpoint struct {
	Node    quorum.Node
	Address netip.AddrPort
	// Connect reaches that address, or the node by another way.
	Connect func(context.Context) (net.Conn, error)
	Login   Login
	// VHost is empty for /.
	VHost string
}

// Conn is a connection with one channel. It never reconnects by
// itself, since that would hide what must be recorded.
type Conn struct {
	Node    quorum.Node
	socket  *socket
	conn    *amqp.Connection
	channel *amqp.Channel
}

// Dial connects and logs in. The broker's log knows the connection as client.
func Dial(ctx context.Context, to Endpoint, client string) (*Conn, error) {
	connecting, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	tcp, err := to.Connect(connecting)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", to.Node, err)
	}
	c := &Conn{Node: to.Node, socket: &socket{Conn: tcp}}
	err = c.call(ctx, "connecting", func() (err error) {
		c.conn, err = amqp.Open(c.socket, amqp.Config{
			SASL:  []amqp.Authentication{&amqp.PlainAuth{Username: to.Login.User, Password: to.Login.Password}},
			Vhost: cmp.Or(to.VHost, "/"), Locale: "en_US", Heartbeat: heartbeat,
			Properties: amqp.Table{"product": "quorumgate", "connection_name": "quorumgate " + client},
		})
		if err == nil {
			c.channel, err = c.conn.Channel()
		}
		return err
	})
	if err != nil {
		c.HangUp()
		return nil, err
	}
	return c, nil
}

// Version is the release that the broker says it is.
func (c *Conn) Version() string {
	version, _ := c.conn.Properties["version"].(string)
	return version
}

// Close says goodbye if the broker listens, and hangs up either way.
func (c *Conn) Close() {
	hangUp := time.AfterFunc(closePatience, c.HangUp)
	defer hangUp.Stop()
	_ = c.conn.Close() // a connection that is dead already is as good as closed
	c.HangUp()
}

// HangUp drops the connection with no word to the broker, as the death of a process does.
func (c *Conn) HangUp() { _ = c.socket.Close() }

// Deafen loses all that the broker sends from now on, as a broken route back does.
func (c *Conn) Deafen() { c.socket.deaf.Store(true) }

// Sync returns once the broker has read all that was written before.
func (c *Conn) Sync(ctx context.Context) error {
	return c.call(ctx, "waiting for the channel", func() error {
		return c.channel.ExchangeDeclarePassive("amq.direct", amqp.ExchangeDirect, true, false, false, false, nil)
	})
}

type socket struct {
	net.Conn
	deaf atomic.Bool
}

func (s *socket) Read(buffer []byte) (int, error) {
	for {
		n, err := s.Conn.Read(buffer)
		if !s.deaf.Load() {
			return n, err
		}
		if err != nil {
			return 0, err
		}
	}
}

// Refusal returns the broker's own words, if err is its answer to what it was asked.
func Refusal(err error) (reason string, refused bool) {
	if answer, ok := errors.AsType[*amqp.Error](err); ok && answer.Server {
		return answer.Reason, true
	}
	return "", false
}

func (c *Conn) call(ctx context.Context, doing string, do func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, callPatience, errSilent)
	defer cancel()
	defer context.AfterFunc(ctx, c.HangUp)()
	err := do()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("%s on %s: %w", doing, c.Node, err)
}
