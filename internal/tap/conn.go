package tap

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// conn is one connection of a client, and what the tap has made of it so far.
type conn struct {
	tap     *Tap
	command history.Command
	name    string
	node    quorum.Node

	sockets    [2]net.Conn
	hangUpOnce sync.Once
	hungUp     chan struct{}

	mu         sync.Mutex
	vhost      string
	heartbeat  time.Duration
	frameLimit int
	channels   map[uint16]*channel
	// owned are its exclusive queues.
	owned []topology.Ref
	// leaving is true once the client has asked to close, and lost once all that it had is written off.
	leaving, lost bool
	// A muted connection passes nothing on, and a silent one does not even pass on its end.
	muted, silent bool
	due           history.FaultKind
	events        []history.Event
}

func newConn(t *Tap, command history.Command, node quorum.Node) *conn {
	return &conn{tap: t, command: command, node: node, hungUp: make(chan struct{}), frameLimit: usualFrame, channels: map[uint16]*channel{}}
}

// locked records all that work emits, in one write.
func (c *conn) locked(work func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events = c.events[:0]
	if work(); len(c.events) == 0 {
		return nil
	}
	return c.tap.history.Record(c.events...)
}

func (c *conn) emit(e history.Event) {
	e.Node, e.Client, e.VHost = c.node, c.name, c.vhost
	c.events = append(c.events, e)
}

func (c *conn) wire(channel uint16) *history.Wire {
	return &history.Wire{Command: c.command, Channel: channel}
}

// batch is what observe made of some bytes.
type batch struct {
	// Of the bytes that it read, the first are to be passed on.
	read, passed int
	// need is the least size of the next frame, or 0 after a malformed one.
	need  int
	fault history.FaultKind
}

// observe reads frames until there is no whole one left, or a fault is due.
func (c *conn) observe(from side, data []byte) (b batch) {
	limit := maxFrame // the broker sends a header whole, however large it has grown
	for {
		if from == fromClient {
			limit = c.frameLimit
		}
		f, size, err := parseFrame(data[b.read:], limit)
		if err == nil && size > len(data)-b.read {
			b.need = size
			return b
		}
		wasMuted, passes := c.muted, false
		if err == nil {
			passes, err = c.follow(from, f)
		}
		if err != nil {
			c.muted = true
			c.emit(history.Event{Kind: history.Malformed, Reason: err.Error(), Wire: c.wire(f.channel)})
			return b
		}
		if b.read += size; !wasMuted && (passes || !c.muted) {
			b.passed = b.read
		}
		if c.muted && !wasMuted {
			b.fault = c.due
			return b
		}
	}
}

// follow takes one frame. It is true if the frame is to pass even though it has brought on a fault.
func (c *conn) follow(from side, f frame) (passes bool, _ error) {
	if f.kind == heartbeatFrame {
		return false, nil
	}
	if f.kind != methodFrame {
		return c.channel(f.channel).content(from, f)
	}
	args := &fields{rest: f.payload}
	switch m := args.method(); {
	case f.channel == 0:
		c.method(from, m, args)
	case m == channelOpen && !c.muted:
		delete(c.channels, f.channel)
	default:
		c.channel(f.channel).method(from, m, args)
	}
	return false, args.err
}

func (c *conn) channel(number uint16) *channel {
	if c.channels[number] == nil {
		c.channels[number] = &channel{conn: c, number: number, dead: c.lost, subscriptions: map[string]*subscription{}}
	}
	return c.channels[number]
}

func (c *conn) inOrder() []*channel {
	return slices.SortedFunc(maps.Values(c.channels), func(a, b *channel) int { return cmp.Compare(a.number, b.number) })
}

// method never looks at the frames that hold a login.
func (c *conn) method(from side, m method, args *fields) {
	switch {
	case c.muted:
	case m == connectionTuneOK:
		args.take(2) // channel-max
		c.frameLimit = int(min(cmp.Or(args.number(4), maxFrame), maxFrame))
		c.heartbeat = time.Duration(args.number(2)) * time.Second
	case m == connectionOpen:
		c.vhost = args.name()
	case m == connectionOpenOK:
		c.emit(history.Event{Kind: history.Connect, Wire: &history.Wire{Command: c.command, Heartbeat: int(c.heartbeat.Seconds())}})
	case m == connectionBlocked:
		c.emit(history.Event{Kind: history.Blocked, Reason: args.name()})
	case m == connectionClose && from == fromClient:
		c.leaving = true
	case m == connectionClose:
		c.lose(closeReason(args))
	}
}

func closeReason(args *fields) string {
	args.take(2) // its code
	return "the broker's close (" + args.name() + ")"
}

// lose writes off all that the connection had. The cause is empty if the client left by itself.
func (c *conn) lose(cause string) {
	if c.lost {
		return
	}
	c.lost = true
	channels := c.inOrder()
	if cause != "" {
		c.emit(breakOf(cause, c.wire(0), channels...))
	}
	for _, ch := range channels {
		ch.end(cause)
	}
	for _, queue := range c.owned {
		c.deleteQueue(queue, "it is exclusive, and went with its connection")
	}
}

func breakOf(cause string, wire *history.Wire, channels ...*channel) history.Event {
	e := history.Event{Kind: history.Break, Reason: cause, Wire: wire}
	for _, ch := range channels {
		if e.Count += len(ch.unconfirmed) + len(ch.unacked) + len(ch.withheld); len(ch.unconfirmed) > 0 {
			e.Route = ch.unconfirmed[0].route
		}
	}
	return e
}
