package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

func example(name string) string { return filepath.Join(checkout, "examples", "definitions", name) }

func TestAuditNeedsNoDocker(t *testing.T) {
	l := newLab(t)
	l.write("quorumgate.yaml", l.read(example("quorumgate.yaml")))
	offline := l.with(noDocker)
	offline.run("audit", example("broken.json")).want(3, "queue emails in vhost shop")
	l.wantVerdict(verdict.Fail, "not-replicated", "too-few-members", "dead-letters-unroutable", "setting-ignored", "drop-head")
	offline.run("audit", example("mended.json")).want(0, "Waived: It is the end of the line")
	if s := l.wantVerdict(verdict.Pass); len(s.Findings) != 1 {
		t.Errorf("got %+v", s.Findings)
	}
	l.check(os.Remove(filepath.Join(l.dir, "quorumgate.yaml"))) // the history has the waiver
	l.wantJudgeToAgree()

	l.write("empty.json", `{"queues": []}`)
	l.write("cut.json", `{"queues": [`)
	for _, target := range []string{"audit", "rehearse"} {
		l.run(target, "empty.json").want(1, "no queue")
		l.run("audit", example("mended.json")).want(0)
		l.run(target, "cut.json").want(2, "line 1, column 13")
		l.wantVerdict(verdict.Inconclusive)
	}
}

// production has secrets, a shovel, awkward names, and a queue for each way in which a message can go without being lost.
const production = `{
	"users": [{"name": "app", "password": "SECRET", "tags": ""}],
	"vhosts": [{"name": "a/b %c", "metadata": {"default_queue_type": "quorum", "description": "SECRET"}}],
	"parameters": [{"component": "shovel", "vhost": "a/b %c", "name": "s", "value": {"src-uri": "amqp://app:SECRET@127.0.0.1:1"}}],
	"exchanges": [{"name": "front", "vhost": "a/b %c", "type": "fanout"}, {"name": "inner", "vhost": "a/b %c", "type": "headers", "internal": true}],
	"queues": [
		{"name": "say \"日本\" \u001b[31m'/?#", "vhost": "a/b %c", "arguments": {"x-token": "SECRET"}},
		{"name": "expiring", "vhost": "a/b %c", "arguments": {"x-message-ttl": 3000, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "short"}},
		{"name": "short", "vhost": "a/b %c", "arguments": {"x-max-length": 2}},
		{"name": "full", "vhost": "a/b %c", "arguments": {"x-max-length": 2, "x-overflow": "reject-publish"}},
		{"name": "line\nbreak", "vhost": "a/b %c"},
		{"name": "billing", "vhost": "/", "auto_delete": true}
	],
	"bindings": [
		{"source": "front", "vhost": "a/b %c", "destination": "inner", "destination_type": "exchange", "routing_key": ""},
		{"source": "inner", "vhost": "a/b %c", "destination": "expiring", "destination_type": "queue", "routing_key": "", "arguments": {"token": "SECRET"}}
	]
}`

func TestRehearsalTellsEachQueuesFate(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.check(os.Mkdir(filepath.Join(l.dir, "definitions"), 0o700))
	l.write("definitions/1.json", l.read(example("broken.json")))
	l.write("definitions/2.json", strings.ReplaceAll(l.read(example("mended.json")), "shop", "mended"))
	l.write("definitions/3.json", production)
	output := l.run("rehearse", "definitions").want(3, "left out: shovels 1, users 1")
	l.wantNothingLeft()
	s := l.wantVerdict(verdict.Fail, "queue-unavailable", "confirmed-lost", "not-exercised")
	want := map[string]string{
		"shop billing": "fail: it dropped a confirmed message", "shop shipping": "fail: it took no message without mq1", "shop emails": "fail: it took no message without mq1",
		"/ billing": "fail: it took no message", "a/b %c line\nbreak": "inconclusive: no client can consume it",
		"a/b %c expiring": "pass: all that it held expired", "a/b %c short": "pass: what it did not keep",
	}
	for _, q := range s.Topology.Rehearsed {
		fate, listed := want[q.VHost+" "+q.Name]
		if !listed && (q.Outcome != verdict.Pass || len(q.AvailableWithout) != 3 || q.Kept == 0) || !strings.HasPrefix(string(q.Outcome)+": "+q.Reason, fate) {
			t.Errorf("got %+v, want %q", q, fate)
		}
	}
	history := l.read(l.out("rehearse", "history.jsonl"))
	if len(s.Topology.Rehearsed) != 14 || !strings.Contains(history, `"exchange":"front"`) || strings.ContainsAny(output, "\x1b") || strings.Contains(output, "an audit expects") {
		t.Errorf("a queue or the outer route is missing, a name steers the terminal, or the model was wrong:\n%s", output)
	}
	if !slices.ContainsFunc(s.Topology.Rehearsed, func(q verdict.Queue) bool { return q.VHost == "mended" && q.DeadLettered == 1 }) {
		t.Errorf("no dead-letter route was tried: %+v", s.Topology.Rehearsed)
	}
	l.check(filepath.WalkDir(l.out(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(output+l.read(path), "SECRET") {
			t.Errorf("the output or %s holds a secret", path)
		}
		return err
	}))
	before := l.verdict()
	l.with(noDocker).run("judge", l.out()).want(3)
	if diff := cmp.Diff(before.Scenarios, l.verdict().Scenarios); diff != "" {
		t.Errorf("(-run +judge):\n%s", diff)
	}
}
