package audit_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quorumgate/quorumgate/internal/audit"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// file is a topology with no finding, and the changes that a test makes to it. Each is JSON that is added to a list or an object.
type file struct {
	version, flags, arguments                                 string
	vhosts, queues, exchanges, bindings, policies, parameters string
}

const sound = `"x-queue-type": "quorum", "x-delivery-limit": -1, "x-max-length": 9, "x-overflow": "reject-publish"`

func (f file) audit(t *testing.T, waivers ...verdict.Waiver) []verdict.Finding {
	t.Helper()
	text := fmt.Sprintf(`{"vhosts": [%s], "exchanges": [%s], "bindings": [%s], "policies": [%s], "parameters": [%s], "queues": [
		{"name": "q", "durable": true, "auto_delete": false %s, "arguments": {%s}},
		{"name": "dead", "durable": true, "auto_delete": false, "arguments": {%s}} %s]}`,
		f.vhosts, f.exchanges, f.bindings, f.policies, f.parameters, f.flags, cmp.Or(f.arguments, sound), sound, f.queues)
	parsed, err := topology.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return audit.Model(topology.Build([]topology.File{parsed}, topology.Target{Version: cmp.Or(f.version, "4.3"), Nodes: 3}), waivers)
}

func deadLettersTo(exchange string) string {
	return sound + `, "x-dead-letter-strategy": "at-least-once", "x-dead-letter-exchange": "` + exchange + `"`
}

func bind(source, key, queue string) string {
	return fmt.Sprintf(`{"source": %q, "routing_key": %q, "destination": %q, "destination_type": "queue"}`, source, key, queue)
}

func policy(name, pattern string, priority int, definition string) string {
	return fmt.Sprintf(`{"name": %q, "pattern": %q, "priority": %d, "definition": {%s}}`, name, pattern, priority, definition)
}

func list(entries ...string) string { return strings.Join(entries, ",") }

func many(count int, entry func(name string) string) string {
	entries := make([]string, count)
	for i := range entries {
		entries[i] = entry(fmt.Sprint("q", i))
	}
	return list(entries...)
}

func rules(findings []verdict.Finding) string {
	var names []string
	for _, f := range findings {
		names = append(names, string(f.Rule))
	}
	return strings.Join(slices.Compact(names), " ")
}

const (
	classic = `"x-queue-type": "classic"`
	limit   = `"max-length": 5`
)

var cases = []struct {
	name string
	file
	want string
}{
	{"sound", file{}, ""},
	{"classic", file{arguments: classic}, "not-replicated"},
	{"a type beside the arguments", file{flags: `, "type": "quorum"`, arguments: `"x-max-priority": 1`}, "not-replicated setting-ignored"},
	{"the vhost's default", file{vhosts: `{"name": "/", "metadata": {"default_queue_type": "quorum"}}`, arguments: `"x-delivery-limit": -1`}, "no-length-limit"},
	{"transient", file{flags: `, "durable": false`, arguments: classic}, "not-durable"},
	{"a transient quorum queue", file{flags: `, "durable": false`}, "refused-by-series"},
	{"a boolean in quotes", file{flags: `, "durable": "true"`}, "refused-by-series"},
	{"a number in quotes", file{arguments: sound + `, "x-message-ttl": "5"`}, "refused-by-series"},
	{"another type's argument", file{arguments: sound + `, "x-max-priority": 5`}, "refused-by-series"},
	{"two members", file{arguments: sound + `, "x-quorum-initial-group-size": 2`}, "too-few-members"},
	{"four members", file{arguments: sound + `, "x-quorum-initial-group-size": 4`}, "even-members"},
	{"a stream of one", file{arguments: `"x-queue-type": "stream", "x-initial-cluster-size": 1`}, "too-few-members"},
	{"mirrored on 4", file{arguments: classic, policies: policy("ha", "^q", 0, `"ha-mode": "all"`)}, "not-replicated refused-by-series"},
	{"mirrored on 3", file{version: "3.13", arguments: classic, policies: policy("ha", "^q", 0, `"ha-mode": "all"`)}, "mirrors-sync-manually no-dead-letter-exchange"},
	{"a tie that matters", file{version: "3.13", arguments: classic, policies: list(policy("ha", "^q", 0, `"ha-mode": "all", "ha-sync-mode": "automatic"`), policy("b", "^q", 0, limit))},
		"file-ambiguous no-dead-letter-exchange policy-shadowed"},
	{"declared in two ways", file{queues: `, {"name": "q"}`}, "file-ambiguous"},
	{"exported as classic", file{flags: `, "type": "classic"`}, "file-ambiguous"},
	{"it expires", file{arguments: sound + `, "x-expires": 1000`}, "queue-deletes-itself"},
	{"a transient exchange", file{exchanges: `{"name": "x", "type": "direct", "durable": false}`, bindings: bind("x", "", "q")}, "exchange-not-durable"},
	{"an old export of one vhost", file{policies: `{"vhost": "prod", "name": "p", "pattern": "^q", "definition": {"dead-letter-exchange": "none"}}`},
		"dead-letter-exchange-missing at-most-once-dead-lettering"},
	{"a letter to some Erlangs", file{queues: `, {"name": "É", "arguments": {` + sound + `}}`, policies: policy("p", `^\w`, 0, limit)}, "pattern-undecided"},
	{"x-max-retries", file{arguments: sound + `, "x-max-retries": 3`}, "setting-ignored"},
	{"the defaults", file{arguments: `"x-queue-type": "quorum"`}, "no-dead-letter-exchange no-length-limit"},
	{"a policy's overflow wins", file{policies: policy("p", "^q", 0, `"overflow": "drop-head"`)}, "drop-head no-dead-letter-exchange"},
	{"an operator's TTL", file{parameters: `{"component": "operator_policy", "name": "o", "value": {"pattern": "q", "priority": 0, "apply-to": "queues", "definition": {"message-ttl": 5}}}`}, "no-dead-letter-exchange"},

	{"dead letters arrive", file{arguments: deadLettersTo("amq.fanout"), bindings: bind("amq.fanout", "", "dead")}, ""},
	{"at most once", file{arguments: sound + `, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"`}, "at-most-once-dead-lettering"},
	{"no such exchange", file{arguments: deadLettersTo("none")}, "dead-letter-exchange-missing"},
	{"no binding", file{arguments: deadLettersTo("amq.fanout")}, "dead-letters-unroutable"},
	{"no such queue", file{arguments: deadLettersTo("") + `, "x-dead-letter-routing-key": "none"`}, "dead-letters-unroutable"},
	{"no key can match", file{arguments: deadLettersTo("amq.direct"), bindings: list(bind("amq.topic", "order.*", "q"), bind("amq.direct", "dead", "dead"))}, "dead-letters-unroutable"},
	{"one key can", file{arguments: deadLettersTo("amq.direct"), bindings: list(bind("amq.topic", "order.*", "q"), bind("amq.direct", "order.paid", "dead"))}, ""},
	{"any key can come", file{arguments: deadLettersTo("amq.direct"), bindings: list(bind("amq.fanout", "", "q"), bind("amq.direct", "dead", "dead"))}, ""},
	{"only the queue's name matches", file{arguments: deadLettersTo("amq.direct"), bindings: list(bind("amq.topic", "k", "q"), bind("amq.direct", "q", "dead"))}, "some-dead-letters-unroutable"},
	{"an alternate takes them", file{
		arguments: deadLettersTo("x"), bindings: bind("amq.fanout", "", "dead"),
		exchanges: `{"name": "x", "type": "direct", "arguments": {"alternate-exchange": "amq.fanout"}}`,
	}, ""},
	{"a cycle", file{arguments: deadLettersTo("")}, "dead-letter-cycle"},

	{"a binding to nothing", file{bindings: bind("amq.direct", "k", "none")}, "binding-dangling"},
	{"a binding from nothing", file{bindings: bind("none", "k", "q")}, "binding-dangling"},
	{"an unbound exchange", file{exchanges: `{"name": "x", "type": "topic", "arguments": {"alternate-exchange": "none"}}`}, "alternate-exchange-missing exchange-unbound"},
	{"an unknown type", file{exchanges: `{"name": "x", "type": "dirct"}`}, "refused-by-series"},
	{"a plugin's type", file{exchanges: `{"name": "x", "type": "x-delayed-message"}`, bindings: bind("x", "k", "q")}, "plugin-needed"},
	{"an undeclared vhost", file{queues: `, {"name": "q", "vhost": "other", "arguments": {` + sound + `}}`}, "vhost-assumed"},
	{"a wide fanout", file{
		queues:   "," + many(10, func(name string) string { return `{"name": "` + name + `", "arguments": {` + sound + `}}` }),
		bindings: many(10, func(name string) string { return bind("amq.fanout", name, name) }),
	}, "wide-fanout"},

	{"shadowed", file{policies: list(policy("low", "^q$", 1, limit), policy("high", "q", 2, limit))}, "policy-shadowed"},
	{"tied", file{policies: list(policy("a", "^q$", 1, limit), policy("b", "^(q|dead)$", 1, limit))}, "policy-tie"},
	{"unused", file{policies: policy("p", "^(?!q|dead)", 0, limit)}, "policy-unused"},
	{"passed over", file{policies: policy("p", "^q$", 0, limit+`, "max-age": "1D"`)}, "policy-unused setting-ignored"},
	{"a glob", file{policies: policy("p", "*", 0, limit)}, "refused-by-series"},
	{"a rare part of PCRE", file{policies: policy("p", `q\K`, 0, limit)}, "pattern-undecided"},
	{"a pattern that is huge", file{
		queues: "," + many(2000, func(name string) string {
			return `{"name": "` + name + strings.Repeat("a", 200) + `", "arguments": {` + sound + `}}`
		}),
		policies: policy("p", strings.Repeat("(.?){1000}", 20)+"[xy]", 0, limit),
	}, "pattern-undecided policy-unused"},
	{"a pattern that never ends", file{
		queues: `, {"name": "` + strings.Repeat("a", 200) + `!", "arguments": {` + sound + `}}`, policies: policy("p", `^(?=a)(a|aa)*\1$`, 0, limit),
	}, "pattern-undecided policy-unused"},
}

func TestEachRuleFiresWhereItShould(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if findings := c.audit(t); rules(findings) != c.want {
				t.Errorf("want %q, got %+v", c.want, findings)
			}
		})
	}
}

func TestEveryRuleIsTestedAndInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/definitions.md")
	if err != nil {
		t.Fatal(err)
	}
	wanted := ""
	for _, c := range cases {
		wanted += " " + c.want
	}
	for _, rule := range slices.Concat(audit.Rules, audit.RehearsalRules) {
		if !strings.Contains(string(page), "| `"+string(rule.Name)+"` |") {
			t.Errorf("docs/definitions.md has no row for %s", rule.Name)
		}
		if slices.Contains(audit.Rules, rule) && !slices.Contains(strings.Fields(wanted), string(rule.Name)) {
			t.Errorf("no case makes %s fire", rule.Name)
		}
	}
}

func TestAWaiverAcceptsOnlyWhatItNames(t *testing.T) {
	for subject, waived := range map[string]bool{"q": true, "*": true, "queue q in vhost /": true, "queue ? in *": true, "q*x": false, ".*": false, "ue": false} {
		findings := file{arguments: classic}.audit(t, verdict.Waiver{Rule: "not-replicated", Subject: subject, Reason: "a cache"})
		f := findings[0]
		if waived != (f.Severity == verdict.Waived && f.Waiver == "a cache") || waived == strings.Contains(rules(findings), "waiver-unused") {
			t.Errorf("%q: got %+v", subject, findings)
		}
	}
	findings := file{arguments: classic}.audit(t,
		verdict.Waiver{Rule: "not-replicatd", Subject: "*", Reason: "a typo"}, verdict.Waiver{Rule: "queue-unavailable", Subject: "*", Reason: "for the rehearsal"})
	if len(findings) != 2 || findings[0].Severity != verdict.Error || !strings.Contains(findings[1].Message, `did you mean "not-replicated"`) {
		t.Errorf("got %+v", findings)
	}
}

func TestAnErrorBehindThousandsOfWaivedOnesStillFails(t *testing.T) {
	f := file{queues: "," + many(3000, func(name string) string { return `{"name": "` + name + `"}` }) + `, {"name": "last"}`}
	findings := f.audit(t, verdict.Waiver{Rule: "not-replicated", Subject: "q*", Reason: "caches"})
	if len(findings) != 1002 || findings[0].Severity != verdict.Error || !strings.Contains(findings[1001].Message, "2000 more") {
		t.Errorf("got %d findings, from %+v", len(findings), findings[0])
	}
}
