package judge

import (
	"fmt"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// shortestWatch is the least time for which silence counts. A confirm takes milliseconds.
const shortestWatch = time.Second

// watch follows what is sent to nodes that have no majority, from the moment
// when the fault is complete until its heal begins. What they got earlier they may rightly confirm.
type watch struct {
	sent      map[attempt]bool
	firstSent history.Offset
	confirmed sample
}

type attempt struct {
	id     history.MessageID
	resend int
}

func (l *ledger) startWatch(f *fault) {
	survivors := l.header.Cluster.Nodes - len(l.away())
	if f.Kind == history.Partition || f.spare < 0 && survivors > 0 {
		f.watch = &watch{sent: map[attempt]bool{}}
	}
}

func (l *ledger) watchPublish(e history.Event) {
	for _, f := range l.inForce() {
		// A partition's minority is its victims. After other faults, it is those that are left.
		if w := f.watch; w != nil && f.struck(e.Node) == (f.Kind == history.Partition) {
			if len(w.sent) == 0 {
				w.firstSent = e.At
			}
			w.sent[attempt{e.ID, e.Resend}] = true
		}
	}
}

func (l *ledger) watchConfirm(e history.Event) {
	for _, f := range l.inForce() {
		if w := f.watch; w != nil && w.sent[attempt{e.ID, e.Resend}] {
			w.confirmed.add(l.exampleOf(e))
		}
	}
}

// minorityConfirmsNothing holds if nodes with no majority were sent messages, and confirmed none.
func minorityConfirmsNothing(l *ledger) []verdict.Finding {
	var findings []verdict.Finding
	watched := false
	for _, f := range l.faults {
		// If the fault is not proven, they may have had a majority after all.
		if f.watch == nil || !f.proven {
			continue
		}
		watched = true
		findings = append(findings, f.watch.confirmed.damage(verdict.MinorityConfirmed, f.queue,
			fmt.Sprintf("during the %s, nodes with no majority confirmed %s", f, count(f.watch.confirmed.total, "new message")),
			"Those messages are on a minority of the nodes only. Give the queue a member on every node; if it has, report it with this history.")...)
		until := l.gaps.trafficEnd
		if f.heal != nil {
			until = f.heal.at
		}
		if len(f.watch.sent) == 0 || (until-f.watch.firstSent).Duration() < shortestWatch {
			findings = append(findings, l.doubt("minority-not-tested",
				fmt.Sprintf("during the %s, no message sent to the minority was given %s to be confirmed", f, shortestWatch), runAgain)...)
		}
	}
	if !watched {
		return l.doubt("minority-not-tested", "no proven fault left nodes running without a majority", runAgain)
	}
	return findings
}
