package judge

import (
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// reading is what the broker's monitoring said of a queue at rest, beside what the history implied then.
type reading struct {
	queue           *queue
	at              history.Offset
	broker, implied history.Depth
	// blurred is true if a publish was unknown, and so may be in the queue once more.
	blurred bool
}

func (l *ledger) takeReading(e history.Event) {
	r := reading{queue: l.queue(e.VHost, e.Queue), at: e.At, broker: *e.Depth, blurred: l.counts.Unknown > 0}
	for _, w := range l.workers {
		r.implied.Unacked += w.held
	}
	r.implied.Ready = -r.implied.Unacked
	for _, a := range r.queue.accounts {
		switch {
		case a.work != nil && a.work.settled == history.Reject:
			r.implied.Dead++
		case a.confirmed && (a.work == nil || a.work.settled != history.Ack):
			r.implied.Ready++
		}
	}
	l.readings = append(l.readings, r)
}

// metricsAgree holds if each reading is what the history implies, and one follows each fault.
func metricsAgree(l *ledger) []verdict.Finding {
	extraCopies := 0 // at-least-once dead-lettering may make some
	for _, a := range l.eachAccount {
		if a.work != nil {
			extraCopies += max(0, a.work.copiesAside-1)
		}
	}
	var findings []verdict.Finding
	for _, r := range l.readings {
		surplus := r.broker.Dead - r.implied.Dead
		agrees := r.broker.Ready == r.implied.Ready && r.broker.Unacked == r.implied.Unacked && surplus >= 0 && surplus <= extraCopies
		if !agrees && !r.blurred && r.queue.closed() {
			findings = append(findings, verdict.Finding{
				Rule: verdict.MetricsDisagree, Severity: verdict.Error, Subject: "queue " + r.queue.name,
				Message: fmt.Sprintf("at %s the management API counted %s; the history implies %s",
					l.header.Time(r.at).Format("15:04:05.000 MST"), describeDepth(r.broker), describeDepth(r.implied)),
				Remedy: "Find who else uses this queue. If nobody does, do not alert on these figures, and report it with this history.",
			})
		}
	}
	f := l.lastFault()
	if !slices.ContainsFunc(l.readings, func(r reading) bool { return !r.blurred && (f == nil || r.at > f.at) }) {
		findings = append(findings, l.doubt("trouble-missed", "no reading followed the last fault, with every publish answered", runAgain)...)
	}
	return append(findings, l.undrained()...)
}

func describeDepth(d history.Depth) string {
	return fmt.Sprintf("%d ready, %d unacked and %d dead-lettered", d.Ready, d.Unacked, d.Dead)
}
