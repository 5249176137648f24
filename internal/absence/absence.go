// Package absence follows which of an application's commands have not come back after a fault.
// A run waits by it, and the judge blames by it, so the two cannot disagree.
package absence

import (
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// Absence is what a fault took from one command, and it has not made good.
type Absence struct {
	Command history.Command
	// First is the event that began it.
	First history.Event
	// Disconnected is true while it has lost a connection that was in use, and made no new one.
	Disconnected bool
	// Unsubscribed lists the queues whose consumers it lost. Temporary queues have no name here, since a new one does as well.
	Unsubscribed []topology.Ref
	// Exit is set if it has ended for good.
	Exit *history.Event

	// route is that of a publish that was in flight. Sending by it again shows that the command has another way.
	route *history.Route
}

// Watch folds a history into absences. Its zero value is ready for use.
type Watch struct {
	// Awaited may still be made good, and Final never.
	Awaited, Final []*Absence
	// InForce is true from a fault until the application has recovered, or is overdue.
	InForce bool

	stopping bool
	// broken is the last Break of a whole connection.
	broken history.Event
}

// Enter takes the next event.
func (w *Watch) Enter(e history.Event) {
	switch {
	case w.stopping:
	case e.Kind == history.Stopping:
		w.stopping = true
	case e.Kind == history.Inject:
		w.InForce = true
	case e.Kind == history.Recovered, e.Kind == history.Overdue:
		w.InForce, w.Awaited, w.Final = false, nil, append(w.Final, w.Awaited...)
	case w.InForce && e.Wire != nil:
		w.lose(e)
		w.regain(e)
	}
}

func (w *Watch) lose(e history.Event) {
	switch e.Kind {
	case history.Break:
		if e.Wire.Channel == 0 {
			w.broken = e
		}
		if e.Count > 0 && e.Wire.Channel == 0 {
			a := w.of(e)
			a.Disconnected, a.route = true, e.Route
		}
	case history.Cancel:
		if e.Reason != "" {
			a := w.of(e)
			a.Disconnected = a.Disconnected || e.Client == w.broken.Client
			a.Unsubscribed = append(a.Unsubscribed, queueOf(e))
		}
	case history.Exit:
		if e.Wire.Status != 0 {
			w.of(e).Disconnected = true
		}
	default:
	}
}

func (w *Watch) regain(e history.Event) {
	i := w.index(e.Wire.Command)
	if i < 0 {
		return
	}
	switch a := w.Awaited[i]; e.Kind {
	case history.Connect:
		a.Disconnected = false
	case history.Publish:
		a.Disconnected = a.Disconnected && (e.Wire.Doomed || a.route == nil || e.Route == nil || !slices.Equal(a.route.Queues, e.Route.Queues))
	case history.Subscribe:
		a.Unsubscribed = slices.DeleteFunc(a.Unsubscribed, func(queue topology.Ref) bool { return queue == queueOf(e) })
		a.Disconnected = false
	case history.Exit:
		if !e.Wire.Restarts {
			a.Exit, w.Final = &e, append(w.Final, a)
		}
	default:
	}
	if a := w.Awaited[i]; a.Exit != nil || !a.Disconnected && len(a.Unsubscribed) == 0 {
		w.Awaited = slices.Delete(w.Awaited, i, i+1)
	}
}

func (w *Watch) index(command history.Command) int {
	return slices.IndexFunc(w.Awaited, func(a *Absence) bool { return a.Command == command })
}

func (w *Watch) of(e history.Event) *Absence {
	if i := w.index(e.Wire.Command); i >= 0 {
		return w.Awaited[i]
	}
	a := &Absence{Command: e.Wire.Command, First: e}
	w.Awaited = append(w.Awaited, a)
	return a
}

func queueOf(e history.Event) topology.Ref {
	if e.Wire.Temporary {
		return topology.Ref{}
	}
	return topology.Ref{VHost: e.VHost, Name: e.Queue}
}
