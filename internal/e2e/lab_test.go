// Package e2e_test uses the compiled targets as a user does, against real
// brokers. It looks at Docker through the docker command, so as not to take the product's word.
package e2e_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

const patience = 30 * time.Minute

// checkout is the repository's root, and binary its compiled targets.
var checkout, binary string

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "quorumgate-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	if checkout, err = filepath.Abs("../.."); err != nil {
		panic(err)
	}
	// The developer's own settings, and those of the mage that runs us, are no part of any test.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "QG_") || strings.HasPrefix(name, "MAGEFILE_") {
			_ = os.Unsetenv(name) // it was set a moment ago
		}
	}
	binary = filepath.Join(scratch, "quorumgate")
	if output, err := exec.Command("go", "-C", checkout, "tool", "mage", "-compile", binary).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("compiling the targets: %v\n%s", err, output))
	}
	m.Run()
}

// lab is a user's folder, with a cluster name and settings of its own.
type lab struct {
	*testing.T
	dir, name string
	env       []string
	// through is a command that all others are run by.
	through []string
}

func newLab(t *testing.T, env ...string) lab {
	l := lab{T: t, dir: t.TempDir(), name: "test-" + strings.ToLower(rand.Text()[:8])}
	l.env = append([]string{"QG_NAME=" + l.name}, env...)
	t.Cleanup(func() { lab{t, t.TempDir(), l.name, l.env[:1], nil}.run("clean").want(0) })
	return l
}

func (l lab) with(env ...string) lab {
	l.env = slices.Concat(l.env, env)
	return l
}

// step runs a subtest on the lab's cluster, unless an earlier one failed and left it in doubt.
func (l lab) step(name string, test func(lab)) {
	l.Helper()
	if !l.Run(name, func(t *testing.T) { test(lab{t, l.dir, l.name, l.env, l.through}) }) {
		l.FailNow()
	}
}

func (l lab) write(name, text string) {
	l.Helper()
	l.check(os.WriteFile(filepath.Join(l.dir, name), []byte(text), 0o600))
}

func (l lab) read(path string) string {
	l.Helper()
	text, err := os.ReadFile(path)
	l.check(err)
	return string(text)
}

func (l lab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// out is a path in the results folder.
func (l lab) out(parts ...string) string {
	return filepath.Join(l.dir, ".quorumgate", l.name, "out", filepath.Join(parts...))
}

func (l lab) verdict() (v verdict.Run) {
	l.Helper()
	l.check(json.Unmarshal([]byte(l.read(l.out("verdict.json"))), &v))
	return v
}

// wantVerdict returns the run's first scenario.
func (l lab) wantVerdict(want verdict.Outcome, rules ...verdict.Rule) verdict.Scenario {
	l.Helper()
	v := l.verdict()
	first := v.Scenarios[0]
	if v.Outcome != want {
		l.Fatalf("the verdict is %s, want %s: %+v", v.Outcome, want, v)
	}
	for _, rule := range rules {
		if !slices.ContainsFunc(first.Findings, func(f verdict.Finding) bool { return f.Rule == rule }) {
			l.Fatalf("no finding by the rule %s: %+v", rule, first.Findings)
		}
	}
	return first
}

// process is a command that was started, with all that it has printed so far.
type process struct {
	l      lab
	cmd    *exec.Cmd
	lines  *bufio.Scanner
	output string
}

// run starts the targets. Finish with want.
func (l lab) run(targets ...string) *process { return l.start(binary, targets...) }

func (l lab) start(command string, args ...string) *process {
	l.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	words := slices.Concat(l.through, []string{command}, args)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Dir, cmd.Env = l.dir, append(os.Environ(), l.env...)
	output, err := cmd.StdoutPipe()
	l.check(err)
	cmd.Stderr = cmd.Stdout
	l.check(cmd.Start())
	p := &process{l: l, cmd: cmd, lines: bufio.NewScanner(output)}
	l.Cleanup(func() {
		cancel()
		p.wait()
	})
	return p
}

// until returns once the process has printed text.
func (p *process) until(text string) *process {
	p.l.Helper()
	for p.lines.Scan() {
		if p.output += p.lines.Text() + "\n"; strings.Contains(p.lines.Text(), text) {
			return p
		}
	}
	p.l.Fatalf("%v ended without printing %q:\n%s", p.cmd.Args[1:], text, p.output)
	return nil
}

func (p *process) signal(signal syscall.Signal) *process {
	p.l.Helper()
	p.l.check(p.cmd.Process.Signal(signal))
	return p
}

func (p *process) wait() (status int) {
	for p.lines.Scan() {
		p.output += p.lines.Text() + "\n"
	}
	_ = p.cmd.Wait() // the status tells
	return p.cmd.ProcessState.ExitCode()
}

// want waits for the process to end with a status, having printed texts. It returns the output.
func (p *process) want(status int, texts ...string) string {
	p.l.Helper()
	if got := p.wait(); got != status {
		p.l.Fatalf("%v ended with status %d, want %d:\n%s", p.cmd.Args[1:], got, status, p.output)
	}
	for _, text := range texts {
		if !strings.Contains(p.output, text) {
			p.l.Fatalf("%v did not print %q:\n%s", p.cmd.Args[1:], text, p.output)
		}
	}
	return p.output
}
