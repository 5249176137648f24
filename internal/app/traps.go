package app

import (
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/tap"
	"github.com/quorumgate/quorumgate/internal/topology"
)

const (
	// Traffic flows once so many messages have passed, or some have for so long.
	warmUpMessages = 20
	warmUpTime     = time.Second
	// breather is how many messages of a flow pass between two faults, unless they come more than slowPace apart.
	breather = 2
	slowPace = time.Second
	// mostFlows bounds the run of a command that uses many queues.
	mostFlows = 8
	// slowestHeartbeat is RabbitMQ's default. A client that asks for more would take too long to notice a silence.
	slowestHeartbeat = time.Minute
)

// flow is one command's publishes to one queue, or its deliveries from one.
type flow struct {
	command  history.Command
	consumes bool
	queue    topology.Ref
}

// trap is a fault that a flow is to meet. A silence is due once for each way that a command's messages go, and a kill once for it.
type trap struct {
	kind history.FaultKind
	flow
}

// traps chooses the moments. Each springs once.
type traps struct {
	flows  []*course
	sprung map[trap]bool
	first  time.Time
	passed int
}

// course is what is still to come for a flow, in order.
type course struct {
	flow
	ahead []trap
	// since counts its messages since the last fault, and total all of them.
	since, total int
	last         time.Time
}

var stepOf = map[history.FaultKind]tap.Step{history.CutBeforeConfirm: tap.Confirming, history.CutBeforeAck: tap.Acking}

// pass takes a moment, and returns the fault for it, if the cluster is calm and one is due.
func (t *traps) pass(m tap.Moment, calm bool) history.FaultKind {
	c := t.courseOf(m)
	if c == nil {
		return ""
	}
	opening := m.Step == tap.Publishing || m.Step == tap.Delivering
	if opening {
		t.passed, c.total, c.since = t.passed+1, c.total+1, c.since+1
		if c.total > 1 && time.Since(c.last) > slowPace {
			c.since += breather
		}
		c.last = time.Now()
	}
	if !calm {
		c.since = 0
	}
	next, ok := t.next(c)
	if !ok || c.since <= breather || !t.flowing() {
		return ""
	}
	if step, closing := stepOf[next.kind]; closing && m.Step != step || !closing && !opening {
		return ""
	}
	t.sprung[next] = true
	for _, other := range t.flows {
		other.since = 0
	}
	return next.kind
}

func (t *traps) flowing() bool {
	return t.passed > warmUpMessages || t.passed > 0 && time.Since(t.first) > warmUpTime
}

func (t *traps) next(c *course) (trap, bool) {
	for len(c.ahead) > 0 && t.sprung[c.ahead[0]] {
		c.ahead = c.ahead[1:]
	}
	if len(c.ahead) == 0 {
		return trap{}, false
	}
	return c.ahead[0], true
}

// courseOf is nil for a flow that gets no traps.
func (t *traps) courseOf(m tap.Moment) *course {
	f, own := flow{m.Command, m.Step == tap.Delivering || m.Step == tap.Acking, m.Queue}, 0
	for _, c := range t.flows {
		if c.flow == f {
			return c
		}
		if c.command == f.command {
			own++
		}
	}
	if own == mostFlows || m.Step == tap.Confirming || m.Step == tap.Acking {
		return nil
	}
	if t.flows == nil {
		t.first, t.sprung = time.Now(), map[trap]bool{}
	}
	cuts := []trap{{history.CutBeforeBroker, f}, {history.CutBeforeConfirm, f}}
	if f.consumes {
		cuts = []trap{{history.CutInDelivery, f}, {history.CutBeforeAck, f}}
	}
	c := &course{flow: f, ahead: cuts}
	if !m.Answered {
		c.ahead = cuts[:1]
	}
	if m.Heartbeat <= slowestHeartbeat {
		c.ahead = append(c.ahead, trap{history.Silence, flow{command: f.command, consumes: f.consumes}})
	}
	c.ahead, t.flows = append(c.ahead, killOf(f.command)), append(t.flows, c)
	return c
}

func killOf(command history.Command) trap { return trap{history.Kill, flow{command: command}} }

// spare notes that a kill has hit these commands, which then need none of their own.
func (t *traps) spare(commands []history.Command) {
	for _, command := range commands {
		if t.sprung != nil {
			t.sprung[killOf(command)] = true
		}
	}
}

// exhausted is true if the command has traffic, and all of it has met every trap. A lone message beside other traffic is not waited for.
func (t *traps) exhausted(command history.Command) bool {
	own := slices.DeleteFunc(slices.Clone(t.flows), func(c *course) bool { return c.command != command })
	return len(own) > 0 && !slices.ContainsFunc(own, func(c *course) bool {
		_, more := t.next(c)
		return more && (c.total > 1 || len(own) == 1)
	})
}
