package judge

import (
	"github.com/quorumgate/quorumgate/internal/audit"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// isAudit is true if the history claims nothing that needs traffic.
func (l *ledger) isAudit() bool {
	return len(l.header.Guarantees) == 1 && l.claims(history.TopologyIsSound)
}

func (l *ledger) extendModel(part *topology.Model) {
	l.model.Add(part)
	if l.claims(history.QueuesSurvive) {
		for _, q := range part.Queues {
			l.queue(q.VHost, q.Name).trial.Queue = q
		}
	}
}

// topologyIsSound holds if the audit's rules find no error that is not waived.
func topologyIsSound(l *ledger) []verdict.Finding {
	if l.end == nil { // in part of a model, things would seem to be missing
		return nil
	}
	return append(audit.Model(&l.model, l.header.Waivers), l.wantQueues()...)
}

func (l *ledger) wantQueues() []verdict.Finding {
	if len(l.model.Queues) > 0 {
		return nil
	}
	return l.doubt("no-queues", "the file has no queue that a broker would load, so there is nothing to judge",
		"Export the definitions while your applications' queues exist: rabbitmqctl export_definitions FILE.")
}

func (l *ledger) topology() *verdict.Topology {
	if !l.claims(history.TopologyIsSound) && !l.claims(history.QueuesSurvive) {
		return nil
	}
	m := l.model
	return &verdict.Topology{
		Queues: len(m.Queues), Exchanges: len(m.Exchanges), Bindings: len(m.Bindings), Policies: len(m.Policies), LeftOut: m.LeftOut, Rehearsed: l.rehearsed,
	}
}
