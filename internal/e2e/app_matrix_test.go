//go:build matrix

package e2e_test

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

func TestEachRuleOfAnApplicationFires(t *testing.T) {
	l := appLab(t, `
apps:
  - name: faulty
    url_variable: BROKER
    recover: 12s
    commands: [$QUIRK unroutable, $QUIRK transient, $QUIRK deaf, $QUIRK subscribes-once, $QUIRK late-acks, $QUIRK drops-some]
    feed: [deaf, subscribes-once, late-acks, drops-some]
    effects: sort -u $QUORUMGATE_APP_DIR/drops-some
`)
	l.run("app", "faulty").want(3, "no binding matched", "they were transient", "Turn heartbeats on")
	l.wantFindings(l.wantVerdict(verdict.Fail), verdict.Error, "confirmed-lost no queue", "confirmed-lost queue transient",
		"never-reconnected app3", "never-resubscribed app4", "stale-ack queue late-acks", "effect-missing queue drops-some")
}

func TestUnusualButSoundApplicationsPass(t *testing.T) {
	l := appLab(t, `
definitions: definitions.json
apps:
  - name: sound
    url_variable: BROKER
    restart: on-failure
    commands: [echo $BROKER; $QUIRK finite && echo done, $QUIRK transactions, $QUIRK batch-acks, $QUIRK crashes, $QUIRK alike]
    feed: [batch-acks, crashes]
`)
	l.write("definitions.json", `{"queues": [{"name": "dead", "durable": true, "arguments": {"x-queue-type": "quorum"}}], "policies": [
		{"name": "park", "pattern": "^batch", "definition": {"dead-letter-exchange": "", "dead-letter-routing-key": "dead"}}]}`)
	l.run("app", "sound").want(0, "messages-alike", "queues read: 6", "does not prove that failed publishes are sent again")
	s := l.wantVerdict(verdict.Pass)
	l.wantFaults(s, 2, "cut-before-broker", "cut-before-confirm")
	l.wantFaults(s, 4, "cut-in-delivery", "cut-before-ack")
	if output := l.read(l.out("app-sound", "command-1.log")); !regexp.MustCompile(`^amqp://[a-z0-9-]+:PASSWORD@127.0.0.1:\d+/%2F\n(?s:.*)\ndone\n$`).MatchString(output) {
		t.Errorf("the command printed %q", output)
	}
	if history := l.read(l.out("app-sound", "history.jsonl")); strings.Contains(history, "secret-body") || !strings.Contains(history, `"rolled-back"`) {
		t.Error("the history has a body, or lacks the rollbacks")
	}
}

func TestTheApplicationEndsWithARunThatIsKilled(t *testing.T) {
	l := appLab(t, "")
	run := l.run("app", "echo $$ >pid; exec ./careful-publisher").until("cut its connections")
	run.signal(syscall.SIGKILL).wait()
	l.wantEnded("pid")
	l.awaitNothingLeft()
}
