package judge

import (
	"fmt"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// writes tells whether a message that was first sent after some moment was
// confirmed. An older message proves nothing: its confirm may have been on its way.
type writes struct {
	watching, resumed bool
	after             int32
}

func (l *ledger) writesFromNow() writes { return writes{watching: true, after: l.messages} }

func (w *writes) see(confirmed *account) {
	w.resumed = w.resumed || w.watching && confirmed.number > w.after
}

func (l *ledger) noteWrite(confirmed *account) {
	switch f := l.lastFault(); {
	case f == nil || !l.gaps.trafficOn:
	case f.heal == nil:
		f.writes.see(confirmed)
	case f.heal.healed == nil:
		f.heal.wroteMeanwhile = true
	default:
		f.heal.writes.see(confirmed)
	}
}

// writesResume wants new writes under each fault that left a majority, and after each heal.
// A queue that stays silent may only be slow, so that is a doubt. GapWithinBudget makes it a failure.
func writesResume(l *ledger) []verdict.Finding {
	for _, f := range l.faults {
		switch {
		case f.spare >= 0 && !f.Kind.Blocks() && !f.writes.resumed:
			return l.doubt("writes-not-resumed", fmt.Sprintf("no new message was confirmed during the %s", f), runAgain)
		case f.heal != nil && !f.heal.writes.resumed:
			return l.doubt("writes-not-resumed", fmt.Sprintf("no new message was confirmed once the %s was healed", f), runAgain)
		}
	}
	return nil
}
