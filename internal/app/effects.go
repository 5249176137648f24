package app

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/tap"
)

const (
	effectsPatience = time.Minute
	maxEffects      = 5_000_000
	effectsLog      = "effects.log"
)

// listEffects runs the user's effects command, if there is one, and returns its lines.
func (t *trial) listEffects(ctx context.Context) (lines []string, _ error) {
	if t.app.Effects == "" {
		return nil, nil
	}
	complaints, err := os.Create(filepath.Join(t.Results.Dir(JobOf(t.app)), effectsLog))
	if err != nil {
		return nil, err
	}
	defer complaints.Close()
	group, err := newGroup()
	if err != nil {
		return nil, err
	}
	defer group.close()
	ctx, cancel := context.WithTimeoutCause(ctx, effectsPatience, fmt.Errorf("it did not end within %s", effectsPatience))
	defer cancel()
	shell := group.command(t.app.Effects, []string{dirVariable + "=" + t.scratch})
	shell.Stderr = complaints
	listing, err := shell.StdoutPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() {
		group.signal(syscall.SIGKILL)
		_ = listing.Close() // in case a process that left the group holds it
	})()
	if lines, err = readIDs(listing); err != nil {
		group.signal(syscall.SIGKILL)
	}
	return lines, errors.Join(context.Cause(ctx), err, shell.Wait())
}

func readIDs(from io.Reader) (ids []string, _ error) {
	lines := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	for lines.Scan() {
		if len(ids) == maxEffects {
			return nil, fmt.Errorf("it lists more than the limit of %d effects", maxEffects)
		}
		if id := strings.TrimSpace(lines.Text()); id != "" {
			ids = append(ids, id)
		}
	}
	return ids, lines.Err()
}

// tallyEffects records the effects by their messages' ids. A line may also be a body, which is never recorded.
func (t *trial) tallyEffects(ctx context.Context, earlier []string) error {
	if t.app.Effects == "" {
		return nil
	}
	lines, err := t.listEffects(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch {
	case err != nil:
		return t.log.Record(history.Event{Kind: history.Tally, Reason: fmt.Sprintf("the effects command failed (%v), and %s has what it said", err, effectsLog)})
	case slices.ContainsFunc(earlier, func(line string) bool { return t.messageOf(line) != "" }):
		return t.log.Record(history.Event{Kind: history.Tally, Reason: "the effects command listed ids of this run's messages before the application had started"})
	}
	var events []history.Event
	for _, line := range lines {
		if id := t.messageOf(line); id != "" {
			events = append(events, history.Event{Kind: history.Handled, ID: id})
		}
	}
	return t.log.Record(append(events, history.Event{Kind: history.Tally, Count: len(lines)})...)
}

// messageOf is empty for a line that names no message of this run.
func (t *trial) messageOf(line string) history.MessageID {
	for _, id := range []history.MessageID{tap.Identify(line, nil), tap.Identify("", []byte(line))} {
		if _, known := t.director.contents[id]; known {
			return id
		}
	}
	return ""
}
