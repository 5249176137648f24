package e2e_test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// Clients share a cluster here, each with a queue of its own. `mage examples` runs the two tests of the examples ten times.

// appLab has the Go examples compiled into its folder, and the others in $PY and $QUIRK.
func appLab(t *testing.T, settings string) lab {
	t.Parallel()
	l := newLab(t, "PY="+filepath.Join(checkout, "examples/apps/python"), "QUIRK=/usr/bin/python3 "+filepath.Join(checkout, "internal/e2e/testdata/quirks.py"))
	l.start("go", "-C", checkout, "build", "-o", l.dir, "./examples/apps/go/...").want(0)
	l.write("quorumgate.yaml", settings)
	return l
}

// wantFindings wants exactly these, as "rule subject", among those of one severity.
func (l lab) wantFindings(s verdict.Scenario, severity verdict.Severity, want ...string) {
	l.Helper()
	var got []string
	for _, f := range s.Findings {
		if subject, _, _ := strings.Cut(f.Subject, " ("); f.Severity == severity {
			got = append(got, string(f.Rule)+" "+subject)
		}
	}
	if got = slices.Compact(slices.Sorted(slices.Values(got))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		l.Fatalf("the findings are %q, want %q: %+v", got, want, s.Findings)
	}
}

// wantFaults wants the command with that number to have met each kind of fault.
func (l lab) wantFaults(s verdict.Scenario, command int, kinds ...string) {
	l.Helper()
	own := func(connection string) bool { return strings.HasPrefix(connection, fmt.Sprintf("app%d#", command)) }
	for _, kind := range kinds {
		if !slices.ContainsFunc(s.Faults, func(f verdict.Fault) bool { return f.Kind == kind && slices.ContainsFunc(f.Connections, own) }) {
			l.Fatalf("command %d met no %s: %+v", command, kind, s.Faults)
		}
	}
}

func TestExamplesThatAreCarefulPass(t *testing.T) {
	l := appLab(t, `
scenarios: []
apps:
  - name: careful
    commands:
      - QUEUE=go ./careful-publisher
      - QUEUE=go ./careful-consumer
      - /usr/bin/python3 $PY/careful_publisher.py
      - /usr/bin/python3 $PY/careful_consumer.py
    effects: cat $QUORUMGATE_APP_DIR/effects && /usr/bin/python3 $PY/shipments.py
`)
	l.run("gate").want(0)
	s := l.wantVerdict(verdict.Pass)
	l.wantFindings(s, verdict.Warning)
	for _, publisher := range []int{1, 3} {
		l.wantFaults(s, publisher, "cut-before-broker", "cut-before-confirm", "silence", "kill")
		l.wantFaults(s, publisher+1, "cut-in-delivery", "cut-before-ack", "silence", "kill")
	}
	if s.Name != "app-careful" || s.Counts.Effects == 0 || s.Counts.Duplicated == 0 {
		t.Errorf("no duplicate was put to the consumers: %+v", s)
	}
	l.wantNothingLeft()
}

func TestExamplesThatAreNaiveFail(t *testing.T) {
	l := appLab(t, `
apps:
  - name: naive
    commands:
      - QUEUE=go-out ./naive-publisher
      - QUEUE=go-in ./naive-consumer
      - QUEUE=python-out /usr/bin/python3 $PY/naive_publisher.py
      - QUEUE=python-in /usr/bin/python3 $PY/naive_consumer.py
    feed: [go-in, python-in]
    effects: cat $QUORUMGATE_APP_DIR/effects
`)
	l.run("app", "naive").want(3, "StreamLostError")
	s := l.wantVerdict(verdict.Fail)
	l.wantFindings(s, verdict.Error,
		"never-resent queue go-out", "auto-ack-loss queue go-in", "never-resent queue python-out", "never-reconnected app3", "effect-doubled queue python-in")
	l.wantFindings(s, verdict.Warning, "no-confirms app1", "no-mandatory app1", "auto-ack app2", "no-confirms app3", "no-mandatory app3", "no-prefetch app4")
	l.run("judge", l.out()).want(3, "auto-ack-loss")
}

func TestAnApplicationThatShowsNothingIsInconclusive(t *testing.T) {
	l := appLab(t, `
apps:
  - name: mute
    url_variable: BROKER
    commands:
      - echo no such host; exit 7
      - $QUIRK idle
      - $QUIRK one-message
      - ./say '\x16\x03\x01\x02\x00\x01\x00\x01'
      - ./say 'AMQP\x03\x01\x00\x00'
      - ./say 'AMQP\x00\x00\x09\x01\x01\x00\x00\x7f\xff\xff\xff'
      - setsid sh -c 'echo $$ >stray; trap "sleep 2; echo >graceful" TERM; while sleep 1 || true; do :; done' >/dev/null 2>&1 &
`)
	l.write("say", "#!/bin/bash\nport=${BROKER##*:}\nexec 3<>/dev/tcp/127.0.0.1/${port%%/*}\nprintf \"$1\" >&3\ncat <&3 >/dev/null\n")
	l.start("chmod", "+x", "say").want(0)
	l.run("app", " ").want(2, "a command is empty")
	l.run("app", "mute").want(1, "no such host", "never connected, and exited with status 7", "neither sent nor got", "touched by no fault",
		"speaks TLS", "speaks AMQP 1.0", "a frame of 2147483647 bytes is over the limit")
	l.wantVerdict(verdict.Inconclusive)
	l.wantEnded("stray")
	l.read(filepath.Join(l.dir, "graceful"))
}

// wantEnded takes the name of a file with a process id in it.
func (l lab) wantEnded(file string) {
	l.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(l.read(filepath.Join(l.dir, file))))
	l.check(err)
	l.check(await.Until(l.Context(), "the process to end", 30*time.Second, func(context.Context) error {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output() // it fails if there is none
		if len(state) > 0 && state[0] != 'Z' {
			return fmt.Errorf("its state is %s", state)
		}
		return nil
	}))
}
