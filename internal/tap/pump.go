package tap

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
	"github.com/quorumgate/quorumgate/internal/history"
)

const (
	dialPatience = 10 * time.Second
	// linger is for what is still on its way when a connection ends, which is recorded too.
	linger     = time.Second
	bufferSize = 64 << 10
	// swallowLimit stands for the buffers of a silent route, after which a sender blocks.
	swallowLimit = 1 << 20
)

type side int

const (
	fromClient side = iota
	fromBroker
)

// serve joins a client to the first node that answers. What the client does wrong is recorded, and is no error.
func (t *Tap) serve(command history.Command, client net.Conn, nodes []broker.Endpoint) error {
	defer client.Close()
	defer context.AfterFunc(t.ctx, func() { _ = client.Close() })() // its reader then returns
	var greeting [greetingSize]byte
	if _, err := io.ReadFull(client, greeting[:]); err != nil {
		return nil // such as a check that the port is open
	}
	switch name, isAMQP := protocolOf(greeting); {
	case !isAMQP:
		return t.history.Record(history.Event{Kind: history.Malformed, Reason: "it did not begin as AMQP does", Wire: &history.Wire{Command: command}})
	case name != "":
		return t.history.Record(history.Event{Kind: history.Foreign, Reason: name, Wire: &history.Wire{Command: command}})
	}
	for _, node := range nodes {
		dialling, cancel := context.WithTimeout(t.ctx, dialPatience)
		upstream, err := node.Connect(dialling)
		if cancel(); err == nil {
			c := newConn(t, command, node.Node)
			c.sockets = [2]net.Conn{client, upstream}
			return c.relay(greeting[:])
		}
	}
	return nil // the client sees its connection close, as behind any balancer
}

func (c *conn) relay(greeting []byte) error {
	defer c.sockets[fromBroker].Close()
	defer c.tap.enrol(c)()
	if _, err := c.sockets[fromBroker].Write(greeting); err != nil {
		return nil // the node is gone, and so the client's connection goes
	}
	err := await.Each(c.tap.ctx, []side{fromClient, fromBroker}, func(ctx context.Context, from side) error {
		defer context.AfterFunc(ctx, c.hangUp)()
		if err := c.pump(from); err != nil {
			return err
		}
		return c.ended(from)
	})
	return errors.Join(err, c.locked(func() { c.emit(history.Event{Kind: history.Close, Wire: c.wire(0)}) }))
}

// pump passes whole frames on until their side ends. Its memory is that of the largest frame.
func (c *conn) pump(from side) error {
	buffer, filled, swallowed := make([]byte, bufferSize), 0, 0
	for {
		n, ended := c.sockets[from].Read(buffer[filled:])
		rest, need, err := c.pass(from, buffer[:filled+n])
		if err != nil || ended != nil || need == 0 {
			return err
		}
		if need > len(buffer) {
			buffer = make([]byte, need)
		}
		filled = copy(buffer, rest)
		if !c.isSilent() {
			continue
		}
		if swallowed += n; swallowed > swallowLimit {
			<-c.hungUp
		}
	}
}

// pass records what the whole frames in data mean, and then writes them. It returns
// the rest, and the size that the next frame needs, which is 0 if it is malformed.
func (c *conn) pass(from side, data []byte) (rest []byte, need int, _ error) {
	for {
		var seen batch
		if err := c.locked(func() { seen = c.observe(from, data) }); err != nil {
			return nil, 0, err
		}
		if seen.passed > 0 {
			_, _ = c.sockets[1-from].Write(data[:seen.passed]) // the reader of that side finds it broken too
		}
		if data = data[seen.read:]; seen.fault == "" {
			return data, seen.need, nil
		}
		if err := c.suffer(seen.fault); err != nil {
			return nil, 0, err
		}
	}
}

// ended passes the end of one side on to the other, unless a silence hides it.
func (c *conn) ended(from side) error {
	var hidden bool
	err := c.locked(func() {
		hidden = from == fromBroker && (c.silent || c.due != "" && !c.lost)
		c.muted = true
		switch {
		case hidden:
		case from == fromClient || c.leaving:
			c.lose("")
		default:
			c.lose("the end of the broker's side")
		}
	})
	if !hidden {
		c.hangUp()
	}
	return err
}

// hangUp tells both sides that nothing more will come. A plain close could reset a socket, and so lose what was passed on before.
func (c *conn) hangUp() {
	c.hangUpOnce.Do(func() {
		close(c.hungUp)
		for _, socket := range c.sockets {
			// A socket that refuses any of this is closed already.
			_ = socket.SetDeadline(time.Now().Add(linger))
			if tcp, ok := socket.(*net.TCPConn); ok {
				_ = tcp.CloseWrite()
			} else {
				_ = socket.Close()
			}
		}
	})
}
