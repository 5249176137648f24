package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/absence"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// appExercised wants every command to have had traffic that the tap could read, and that a fault touched.
func appExercised(l *ledger) (doubts []verdict.Finding) {
	if l.app == nil {
		return l.doubt("history-inconsistent", "the header names no application", runAgain)
	}
	for i, c := range l.app.commands {
		number := history.Command(i + 1)
		rule, flaw, remedy := l.flawOfCommand(number, c)
		if rule != "" {
			doubts = append(doubts, l.doubt(rule, fmt.Sprintf("%s %s; command-%d.log has its output", l.commandOf(number), flaw, number), remedy)...)
		}
	}
	switch {
	case doubts != nil:
	case l.app.stopping == nil || l.app.absences.InForce || !slices.ContainsFunc(l.faults, func(f *fault) bool { return f.proven }):
		doubts = l.doubt("fault-missed", "no fault is proven, or the application was not given its time after one", runAgain)
	case !l.anyAccount(func(q *queue, a *account) bool {
		return a.delivered() && !l.afterStop(a.passage.sent) && !l.settingsOf(q).Temporary()
	}):
		doubts = l.doubt("nothing-arrived", "none of the application's messages reached a lasting queue", "Declare and bind its queues, in the application or in QG_DEFINITIONS.")
	case l.anyAccount(func(_ *queue, a *account) bool {
		return a.passage.isAlike() && a.passage.wire.Blind && a.passage.failed > 0
	}) && l.counts.Confirmed <= len(l.queues):
		doubts = l.doubt("messages-alike", "its messages cannot be told apart and get no confirms, so nothing can be said of those that a fault touched", giveIDs)
	case l.app.untraced > 0:
		doubts = l.doubt("messages-alike", count(l.app.untraced, "message")+" failed and never arrived, and among so many of the same content, no resend can be told", giveIDs)
	}
	return doubts
}

const giveIDs = "Resend a message that failed under the id that it had, and give no other message that id."

func (l *ledger) flawOfCommand(number history.Command, c conduct) (rule verdict.Rule, flaw, remedy string) {
	ended := "ran for " + millis(l.course.end).String()
	if c.exit != nil {
		ended = fmt.Sprintf("exited with status %d", c.exit.Wire.Status)
	}
	blamed := slices.ContainsFunc(l.app.absences.Final, func(a *absence.Absence) bool { return a.Command == number })
	switch {
	case c.foreign != nil:
		return "foreign-protocol", "speaks " + c.foreign.Reason + ", which the tap cannot read", "Have it use plain AMQP 0-9-1 for this run."
	case !c.connected:
		return "never-connected", "never connected, and " + ended, "Have it connect to AMQP_URL or AMQP_URLS, or name its variable in apps."
	case !c.publishes && !c.consumes:
		return "no-traffic", "neither sent nor got a message, and " + ended, "If it only consumes, name its queue under feed in apps."
	case c.met == nil:
		return "fault-missed", "was touched by no fault, and " + ended, "Have it send to a lasting queue, or consume from one, for a few hundred messages or for ever."
	case c.exit != nil && c.exit.Wire.Status != 0 && !blamed:
		return "command-failed", ended + " while no fault was in force", "Remove the cause, and run it again."
	}
	return "", "", ""
}

func (l *ledger) anyAccount(fits func(*queue, *account) bool) bool {
	for q, a := range l.eachAccount {
		if fits(q, a) {
			return true
		}
	}
	return false
}

// warnOfHabits names what can do damage, whether or not it did.
func (l *ledger) warnOfHabits() {
	for i, c := range l.app.commands {
		for _, habit := range []struct {
			rule         verdict.Rule
			shown        *history.Event
			does, remedy string
		}{
			{"no-confirms", c.blind, "publishes with no confirms", "Turn publisher confirms on."},
			{"no-mandatory", c.optional, "publishes without mandatory, so a message with no route is dropped in silence", "Set mandatory, and handle returns."},
			{"no-prefetch", c.unlimited, "consumes with no prefetch limit", "Set one with basic.qos."},
			{"auto-ack", c.autoAck, "consumes with auto-ack", autoAckLoss.remedy},
			{"no-heartbeat", c.noHeartbeat, "has no heartbeat, and so may never notice a silent connection", "Leave heartbeats on."},
			{"unknown-tag", c.badTag, "settled a tag that its channel did not hold", "Ack each delivery once."},
			{"malformed-frame", c.malformed, "was ended by the tap", "Check the client library, and the frame_max that it keeps to."},
		} {
			if e := habit.shown; e != nil {
				message := strings.TrimSuffix(fmt.Sprintf("%s %s: %s", cmp.Or(e.Client, "a connection"), habit.does, e.Reason), ": ")
				l.warnings = append(l.warnings, warning(habit.rule, l.commandOf(history.Command(i+1)), message, habit.remedy))
			}
		}
	}
	for _, h := range l.app.harms {
		if h.charge == unroutable || h.charge == unheard {
			l.warnings = append(l.warnings, l.findingOf(h, verdict.Warning))
		}
	}
	if l.app.alike > 0 {
		l.warnings = append(l.warnings, warning("messages-alike", "scenario "+l.header.Scenario,
			"some messages have the same id or content, so a resend cannot be told from a new one; of those, only the confirmed ones are accounted for", giveIDs))
	}
}

// summarizeApp claims no more than the run could see.
func (l *ledger) summarizeApp(s *verdict.Scenario) {
	s.Commands = l.header.App.Commands
	limit := func(applies bool, text string) {
		if applies {
			s.NotProven = append(s.NotProven, text)
		}
	}
	if l.app.alike > 0 {
		s.Guarantees = slices.DeleteFunc(s.Guarantees, func(g string) bool { return g == string(history.SentIsStored) })
	}
	limit(l.app.alike > 0, "that failed publishes are sent again: some messages could not be told apart")
	limit(l.app.released > 0, fmt.Sprintf("what became of %s that may have expired", count(l.app.released, "message")))
	limit(!l.claims(history.OneEffectPerMessage) && len(l.app.handled) > 0, "that each message has exactly one effect: that needs an effects command")
	limit(true, "anything about a crash of the application itself, or about unconfirmed messages to temporary queues")
	limit(l.app.interrupted > 0, fmt.Sprintf("what would have become of %s that the stop interrupted", count(l.app.interrupted, "message")))
	limit(l.app.effectless != nil, "that messages from these queues have an effect, since none was listed: "+strings.Join(l.app.effectless, ", "))
	for i, c := range l.app.commands {
		missed := c.missed()
		limit(missed != nil, fmt.Sprintf("what app%d does in these faults, whose moment never came: %s", i+1, strings.Join(missed, ", ")))
	}
}

func (c conduct) missed() (kinds []string) {
	due := map[history.FaultKind]bool{
		history.CutBeforeBroker: c.publishes, history.CutBeforeConfirm: c.publishes, history.CutInDelivery: c.consumes, history.CutBeforeAck: c.consumes,
		history.Silence: true, history.Kill: true,
	}
	for _, kind := range slices.Sorted(maps.Keys(due)) {
		if due[kind] && !slices.Contains(c.met, kind) {
			kinds = append(kinds, string(kind))
		}
	}
	return kinds
}
