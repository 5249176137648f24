package app

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/quorumgate/quorumgate/internal/absence"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/tap"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// director stands between the tap and the history. It lets one fault be in force at a time.
type director struct {
	log *history.Writer
	// recover is the time that the application gets after each fault.
	recover time.Duration
	// kills takes a fault that needs a node killed, while its connection waits.
	kills chan heldKill

	mu       sync.Mutex
	traps    traps
	absences absence.Watch
	// blow is the fault in force, if any.
	blow *blow
	// calmSince is when the last fault ended.
	began, calmSince time.Time
	// closed is true once no more traps are to spring.
	closed bool

	// gone commands are not waited for: they have ended, stayed away, or speak another protocol.
	connected, gone map[history.Command]bool
	used            map[topology.Ref]bool
	// contents holds each message's by its id, but none where the application cannot know that it failed.
	contents map[history.MessageID]string
	owed     debts
}

type blow struct {
	// notice is how long the application may take to see it.
	notice time.Duration
	// due is zero until the fault has done all that it will.
	due time.Time
	// unseen is until when it cannot end for want of a Break, which a client that has just left by itself never gets.
	unseen time.Time
}

type heldKill struct {
	history.Fault
	release chan<- struct{}
}

func newDirector(log *history.Writer, recovery time.Duration) *director {
	return &director{
		log: log, recover: recovery, kills: make(chan heldKill), began: time.Now(), calmSince: time.Now(),
		connected: map[history.Command]bool{}, gone: map[history.Command]bool{}, used: map[topology.Ref]bool{},
		contents: map[history.MessageID]string{}, owed: debts{map[debt]bool{}, map[likeness]debt{}},
	}
}

// Choose springs the next trap once the application has recovered from the last.
func (d *director) Choose(m tap.Moment) history.FaultKind {
	d.mu.Lock()
	defer d.mu.Unlock()
	kind := d.traps.pass(m, d.blow == nil && !d.closed)
	if kind != "" {
		d.blow = &blow{}
	}
	if kind == history.Silence && m.Heartbeat > 0 {
		d.blow.notice = 2*m.Heartbeat + 10*time.Second // pika is the slowest to see it that we know of
	}
	return kind
}

// Strike records a fault of a connection, and leaves that of a node to the trial.
func (d *director) Strike(ctx context.Context, f history.Fault) error {
	if f.Kind.OnConnection() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.blow.due, d.blow.unseen = time.Now().Add(d.blow.notice+d.recover), time.Now().Add(d.recover)
		return d.record(history.Event{Kind: history.Inject, Fault: &f}, history.Event{Kind: history.Effect})
	}
	released := make(chan struct{})
	select {
	case d.kills <- heldKill{f, released}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-released:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Record ends the fault in force the moment that the application has recovered, so that even a short-lived one meets the next.
func (d *director) Record(events ...history.Event) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.record(events...); err != nil {
		return err
	}
	return d.review()
}

func (d *director) record(events ...history.Event) error {
	err := d.log.Record(events...)
	for _, e := range events {
		d.absences.Enter(e)
		d.follow(e)
	}
	return err
}

func (d *director) follow(e history.Event) {
	switch e.Kind {
	case history.Publish:
		d.followPublish(e)
	case history.Unknown, history.Refuse:
		if content := d.contents[e.ID]; content != "" {
			d.owed.add(debtOf(e), content)
		}
	case history.Deliver, history.Subscribe:
		d.used[topology.Ref{VHost: e.VHost, Name: e.Queue}] = true
		d.owed.pay(debt{e.ID, e.Queue}, "")
	case history.Connect:
		d.connected[e.Wire.Command] = true
	case history.Exit, history.Foreign:
		d.gone[e.Wire.Command] = d.gone[e.Wire.Command] || !e.Wire.Restarts
	case history.Break:
		if d.blow != nil {
			d.blow.unseen = time.Time{}
		}
	default:
	}
}

func (d *director) followPublish(e history.Event) {
	if e.Wire == nil { // our own
		d.contents[e.ID], d.used[topology.Ref{VHost: e.VHost, Name: e.Queue}] = "", true
		return
	}
	for _, queue := range e.Route.Queues {
		d.used[topology.Ref{VHost: e.VHost, Name: queue}] = true
	}
	if d.contents[e.ID] = e.Wire.Content; e.Wire.Blind {
		d.contents[e.ID] = ""
	}
	d.owed.pay(debtOf(e), e.Wire.Content)
}

// review ends the fault in force if the application is back, or its time is up.
func (d *director) review() error {
	if d.blow == nil || d.blow.due.IsZero() || time.Now().Before(d.blow.unseen) {
		return nil
	}
	end := history.Event{Kind: history.Recovered}
	if len(d.absences.Awaited) > 0 {
		if time.Now().Before(d.blow.due) {
			return nil
		}
		end.Kind = history.Overdue
		for _, a := range d.absences.Awaited {
			d.gone[a.Command] = true
		}
	}
	d.blow, d.calmSince = nil, time.Now()
	return d.record(end)
}

// look lets the trial read or steer the director, as of now.
func (d *director) look(at func()) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.review()
	at()
	return err
}

func (d *director) usedQueues() []topology.Ref {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.SortedFunc(maps.Keys(d.used), topology.Ref.Compare)
}
