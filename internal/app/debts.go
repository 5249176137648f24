package app

import (
	"strings"

	"github.com/quorumgate/quorumgate/internal/history"
)

// debts are the messages that failed, and are not sent again yet under their id or with their content.
type debts struct {
	open      map[debt]bool
	byContent map[likeness]debt
}

type debt struct {
	id     history.MessageID
	queues string
}

type likeness struct{ content, queues string }

func debtOf(e history.Event) debt {
	if e.Route == nil {
		return debt{e.ID, e.Queue}
	}
	return debt{e.ID, strings.Join(e.Route.Queues, " ")}
}

func (d debts) add(owed debt, content string) {
	d.open[owed], d.byContent[likeness{content, owed.queues}] = true, owed
}

func (d debts) pay(paid debt, content string) {
	like := likeness{content, paid.queues}
	delete(d.open, paid)
	delete(d.open, d.byContent[like])
	delete(d.byContent, like)
}
