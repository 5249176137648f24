package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/absence"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// charge is the wording of one kind of damage.
type charge struct {
	rule               verdict.Rule
	noun, what, remedy string
}

var (
	neverResent = charge{verdict.NeverResent, "message", "never reached the queue, and was not sent again",
		"Publish under confirms, keep each message until it is confirmed, and send it again after a nack, a return or a reconnect."}
	autoAckLoss = charge{verdict.AutoAckLoss, "message", "left the queue for an auto-ack consumer that was cut off, and never arrived",
		"Turn auto-ack off, and ack each message after the work."}
	staleAck = charge{verdict.StaleAck, "message", "got an ack on another channel than the one that delivered it, which had died",
		"Ack on the channel that a delivery came by. If that has closed, drop the ack: the message will come again."}
	effectMissing = charge{verdict.EffectMissing, "message", "reached a consumer, had no effect, and ended in no queue",
		"Ack by hand, after the work. Let go of a failed message only once another queue is sure to have it."}
	effectDoubled = charge{verdict.EffectDoubled, "message", "had more than one effect",
		"Write the message's id and its effect in one transaction, and skip an id that is there. Keep the id when you resend."}
	unroutable = charge{"unroutable", "message", "matched no binding, and the publisher did not ask to be told",
		"If they matter, bind a queue, and publish with mandatory under confirms."}
	unheard = charge{"unheard", "message", "had only temporary queues to go to, and never arrived",
		"If they matter, bind a lasting queue."}
)

// harm is the messages of one queue that came to the same damage by the same cause.
type harm struct {
	charge
	queue         *queue
	cause, detail string
	// at is the moment of the first message's damage.
	at history.Offset
	sample
}

func (l *ledger) harm(c charge, q *queue, cause string, example verdict.Example, messages int) *harm {
	i := slices.IndexFunc(l.app.harms, func(h *harm) bool { return h.charge == c && h.queue == q && h.cause == cause })
	if i < 0 {
		i, l.app.harms = len(l.app.harms), append(l.app.harms, &harm{charge: c, queue: q, cause: cause, at: history.Offset(example.Time.Sub(l.header.Started).Microseconds())})
	}
	h := l.app.harms[i]
	h.add(example)
	h.total += messages - 1
	return h
}

// explain keeps what is said of the first message.
func (h *harm) explain(detail string) { h.detail = cmp.Or(h.detail, detail) }

func (l *ledger) findingOf(h *harm, severity verdict.Severity) verdict.Finding {
	first := h.examples[0]
	what := h.what
	if h.total > 1 {
		what = strings.Replace(what, " was not ", " were not ", 1)
	}
	message := count(h.total, h.noun) + " " + what
	if why := cmp.Or(h.cause, h.detail); why != "" {
		message += ": " + why
	}
	message += fmt.Sprintf(". The first is %q, on %s %s", first.ID, first.Connection, l.moment(h.at))
	subject := "queue " + h.queue.name
	if h.queue.name == nowhere {
		subject = "no queue"
	}
	return verdict.Finding{Rule: h.rule, Severity: severity, Subject: subject, Message: message, Remedy: h.remedy, Examples: h.examples}
}

// moment gives a time, and the fault that was then in force or next to come.
func (l *ledger) moment(at history.Offset) string {
	text := "at " + l.header.Time(at).Format("15:04:05.000 MST")
	switch f := l.faultAt(at); {
	case f == nil:
		return text
	case f.at > at:
		return fmt.Sprintf("%s, before the %s", text, f)
	default:
		return fmt.Sprintf("%s, in the %s", text, f)
	}
}

// harmBy reports the damage of these rules. It doubts the queues that are not drained.
func harmBy(rules ...verdict.Rule) check {
	return func(l *ledger) (findings []verdict.Finding) {
		for _, h := range l.app.harms {
			if slices.Contains(rules, h.rule) {
				findings = append(findings, l.findingOf(h, verdict.Error))
			}
		}
		return append(findings, l.undrained()...)
	}
}

func (l *ledger) commandOf(number history.Command) string {
	return fmt.Sprintf("app%d (%.200s)", number, l.header.App.Commands[number-1])
}

// clientsReturn holds if every command came back after every fault, with all its consumers.
func clientsReturn(l *ledger) (findings []verdict.Finding) {
	for _, a := range l.app.absences.Final {
		if f, blamed := l.blameAbsence(a); blamed {
			findings = append(findings, f)
		}
	}
	return findings
}

func (l *ledger) blameAbsence(a *absence.Absence) (f verdict.Finding, blamed bool) {
	var queues []string
	workLeft := false
	for _, ref := range a.Unsubscribed {
		queues = append(queues, cmp.Or(ref.Name, "a temporary queue"))
		workLeft = workLeft || l.byName[ref] != nil && l.byName[ref].use.leftOver
	}
	f = verdict.Finding{Rule: verdict.NeverReconnected, Severity: verdict.Error, Subject: l.commandOf(a.Command),
		Remedy: "Connect in a loop: after any error, connect again, and declare and subscribe again. If a supervisor restarts it, set restart in apps."}
	did := fmt.Sprintf("made no new connection within %s", l.header.App.Recover.Duration())
	switch {
	case a.Exit != nil && a.Exit.Wire.Status == 0 && !workLeft:
		return f, false
	case a.Exit != nil && a.Exit.Wire.Status == 0:
		did = "exited with status 0, though its queue still held messages"
	case a.Exit != nil:
		did = fmt.Sprintf("exited with status %d", a.Exit.Wire.Status)
	case !a.Disconnected:
		did = fmt.Sprintf("was connected, and within %s did not subscribe again to %s", l.header.App.Recover.Duration(), strings.Join(queues, ", "))
		f.Rule, f.Remedy = verdict.NeverResubscribed, "Subscribe again on every new connection, and whenever the broker cancels a consumer or closes its channel."
	}
	fault := l.faultAt(a.First.At)
	if fault != nil && fault.Kind == history.Silence && a.Exit == nil && a.Disconnected {
		f.Remedy = "Turn heartbeats on: nothing else notices a connection that has gone silent. Then connect and subscribe again."
	}
	f.Message = fmt.Sprintf("it lost %s %s, and %s", cmp.Or(a.First.Client, "its node"), l.moment(a.First.At), did)
	for i := 0; fault != nil && i < len(fault.Messages); i++ {
		f.Examples = append(f.Examples, l.example(fault.Messages[i], history.Inject, fault.Nodes[0], fault.at))
	}
	return f, true
}
