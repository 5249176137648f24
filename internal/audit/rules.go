// Package audit holds the rules over a topology, and the waivers of their findings. It does no I/O.
package audit

import "github.com/quorumgate/quorumgate/internal/verdict"

// Rule is a kind of finding about the user's topology.
type Rule struct {
	Name     verdict.Rule
	Severity verdict.Severity
	Remedy   string
}

// The rules of an audit. docs/definitions.md gives the reason of each.
var (
	notReplicated = Rule{"not-replicated", verdict.Error,
		"Declare it with x-queue-type=quorum. A queue cannot change its type, so move its consumers and bindings to a new one."}
	notDurable = Rule{"not-durable", verdict.Error,
		"Declare it durable, with x-queue-type=quorum. For a queue that should go away, use x-expires."}
	tooFewMembers = Rule{"too-few-members", verdict.Error,
		"Ask for three members or more, in x-quorum-initial-group-size, x-initial-cluster-size or ha-params."}
	exchangeMissing = Rule{"dead-letter-exchange-missing", verdict.Error,
		"Declare that exchange in the queue's vhost, and bind a queue to it. An export leaves out internal exchanges: add those by hand."}
	lettersUnroutable = Rule{"dead-letters-unroutable", verdict.Error,
		"Bind a queue to the dead-letter exchange with a key that matches, or set x-dead-letter-routing-key."}
	bindingDangling = Rule{"binding-dangling", verdict.Error,
		"Declare both ends in the same file as the binding or an earlier one, or remove the binding."}
	refusedBySeries = Rule{"refused-by-series", verdict.Error,
		"Correct or remove it. If the file is meant for another series, set QG_VERSION."}

	noDeadLettering = Rule{"no-dead-letter-exchange", verdict.Warning,
		"Give it a dead-letter exchange that leads to a queue."}
	atMostOnce = Rule{"at-most-once-dead-lettering", verdict.Warning,
		"On a quorum queue, set dead-letter-strategy=at-least-once and overflow=reject-publish."}
	someUnroutable = Rule{"some-dead-letters-unroutable", verdict.Warning,
		"Set x-dead-letter-routing-key, or make the dead-letter exchange a fanout."}
	dropHead = Rule{"drop-head", verdict.Warning,
		"Set overflow=reject-publish, and have publishers resend what is nacked."}
	unbounded = Rule{"no-length-limit", verdict.Warning,
		"Set max-length or max-length-bytes, with overflow=reject-publish."}
	cycle = Rule{"dead-letter-cycle", verdict.Warning,
		"If this is a retry loop, have the consumer count attempts and park the message in the end. Otherwise break the cycle."}
	exchangeUnbound = Rule{"exchange-unbound", verdict.Warning,
		"Bind a queue to it, or give it an alternate-exchange. If consumers bind to it themselves, publish with mandatory."}
	alternateMissing = Rule{"alternate-exchange-missing", verdict.Warning,
		"Declare that exchange, and bind a queue to it."}
	settingIgnored = Rule{"setting-ignored", verdict.Warning,
		"Correct or remove it, so that nobody relies on it. The limit on retries is x-delivery-limit, on a quorum queue."}
	policyShadowed = Rule{"policy-shadowed", verdict.Warning,
		"Only one policy applies to a queue or an exchange: put its keys into the one that wins, or raise its priority."}
	policyUnused = Rule{"policy-unused", verdict.Warning,
		"Check its pattern, its apply-to and its vhost. It may be meant for queues that clients declare."}
	policyTie = Rule{"policy-tie", verdict.Warning,
		"Give the two policies different priorities."}
	evenMembers = Rule{"even-members", verdict.Warning,
		"Use an odd number of members."}
	wideFanout = Rule{"wide-fanout", verdict.Warning,
		"Use one stream, which many consumers can read."}
	deletesItself = Rule{"queue-deletes-itself", verdict.Warning,
		"Remove auto-delete and expires, unless its messages are of no use without their consumer."}
	manualSync = Rule{"mirrors-sync-manually", verdict.Warning,
		"Set ha-sync-mode=automatic, or better, use a quorum queue."}
	exchangeTransient = Rule{"exchange-not-durable", verdict.Warning,
		"Declare it durable."}
	pluginNeeded = Rule{"plugin-needed", verdict.Warning,
		"Enable the plugin before the import, and test that part by other means."}
	vhostAssumed = Rule{"vhost-assumed", verdict.Warning,
		`Give every entry a "vhost", and declare each under "vhosts".`}

	patternUndecided = Rule{"pattern-undecided", verdict.Doubt,
		"Write the pattern more simply."}
	ambiguous = Rule{"file-ambiguous", verdict.Doubt,
		"Say one thing: set x-queue-type, keep one declaration, or give the policies different priorities."}
)

// The rules of a rehearsal.
var (
	// Unavailable is a queue that took no message with one node down.
	Unavailable = Rule{"queue-unavailable", verdict.Error, "Make it a quorum queue with three members or more."}
	// Lost is a queue that lost confirmed messages.
	Lost = Rule{verdict.ConfirmedLost, verdict.Error, "Make it a quorum queue with three members or more, whose dead letters lead to a queue. `mage audit` says what is amiss."}
	// AllExpired is a queue whose TTL is shorter than a restart.
	AllExpired = Rule{"all-expired", verdict.Warning, "To see that, rehearse a copy of the file with a TTL of some minutes."}
	// NotExercised is a queue that proves nothing.
	NotExercised = Rule{"not-exercised", verdict.Doubt, "Remove the cause, or waive this for that queue."}
)

var waiverUnused = Rule{"waiver-unused", verdict.Warning, "Correct or remove the waiver in quorumgate.yaml."}

// Rules lists those of an audit, and RehearsalRules those that only a rehearsal has.
var (
	Rules = []Rule{
		notReplicated, notDurable, tooFewMembers, exchangeMissing, lettersUnroutable, bindingDangling, refusedBySeries,
		noDeadLettering, atMostOnce, someUnroutable, dropHead, unbounded, cycle, exchangeUnbound, alternateMissing, settingIgnored,
		policyShadowed, policyUnused, policyTie, evenMembers, wideFanout, pluginNeeded, vhostAssumed,
		deletesItself, manualSync, exchangeTransient, patternUndecided, ambiguous,
	}
	RehearsalRules = []Rule{Unavailable, Lost, AllExpired, NotExercised}
)
