package tap

import (
	"context"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// namedMessages is how many of those that a fault touches it names. The others have events of their own.
const namedMessages = 20

// Step is what is about to pass the tap.
type Step int

// The steps of a message. A confirm only ever follows a publish, and an ack a delivery.
const (
	Publishing Step = iota
	Confirming
	Delivering
	Acking
)

// Moment is a chance for a fault.
type Moment struct {
	Step    Step
	Command history.Command
	// Queue has no name for a publish that reaches none.
	Queue topology.Ref
	// Answered is true if a confirm or an ack is to follow.
	Answered  bool
	Heartbeat time.Duration
}

// Saboteur chooses the moments of faults.
type Saboteur interface {
	// Choose returns the fault for this moment, if any. It must not block.
	Choose(Moment) history.FaultKind
	// Strike records the fault. If that is a node's, it returns once the node is hit; the connection waits until then.
	Strike(context.Context, history.Fault) error
}

// chance asks whether a fault comes now. If one does, nothing more passes in either direction.
func (c *conn) chance(step Step, queue string, answered bool) history.FaultKind {
	if c.tap.saboteur == nil || c.muted {
		return ""
	}
	c.due = c.tap.saboteur.Choose(Moment{step, c.command, topology.Ref{VHost: c.vhost, Name: queue}, answered, c.heartbeat})
	c.muted = c.due != ""
	return c.due
}

// suffer brings on the fault that was chosen, once all before its moment has been passed on.
func (c *conn) suffer(kind history.FaultKind) error {
	f := history.Fault{Kind: kind, Nodes: []quorum.Node{c.node}}
	c.addTo(&f)
	if err := c.tap.saboteur.Strike(c.tap.ctx, f); err != nil {
		return err
	}
	if kind != history.Silence {
		defer c.hangUp()
	}
	return c.locked(func() {
		c.silent = kind == history.Silence
		c.lose("the " + string(kind))
	})
}

// addTo adds the connection and what it has in flight to a fault, unless that names it already.
func (c *conn) addTo(f *history.Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lost || slices.Contains(f.Connections, c.name) {
		return
	}
	f.Connections = append(f.Connections, c.name)
	for _, ch := range c.inOrder() {
		for _, flight := range slices.Concat(ch.withheld, ch.unconfirmed, ch.unacked) {
			if f.Touched++; len(f.Messages) < namedMessages {
				f.Messages = append(f.Messages, flight.id)
			}
		}
	}
}

// Aim adds to a fault every connection to its nodes. It returns the commands that those belong to.
func (t *Tap) Aim(f *history.Fault) (commands []history.Command) {
	for _, c := range t.connections() {
		if slices.Contains(f.Nodes, c.node) {
			c.addTo(f)
			commands = append(commands, c.command)
		}
	}
	return commands
}

// Visited lists the nodes that clients are connected to.
func (t *Tap) Visited() (nodes []quorum.Node) {
	for _, c := range t.connections() {
		if !slices.Contains(nodes, c.node) {
			nodes = append(nodes, c.node)
		}
	}
	return nodes
}

// EndSilence closes the connections that were left silent.
func (t *Tap) EndSilence() {
	for _, c := range t.connections() {
		if c.isSilent() {
			c.hangUp()
		}
	}
}

func (c *conn) isSilent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.silent
}
