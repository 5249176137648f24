// Package bench measures the compiled targets, and prints each figure beside its target. It judges nothing.
package bench

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
)

// rounds is how often a noisy figure is measured, for its median.
const rounds = 3

type bench struct {
	*run.Run
	// binary is this very program, which holds the targets.
	binary         string
	image, scratch string
	env            []string
	// baseline is zero if QG_BASELINE is not set.
	baseline, verified cost
	rows               [][]string
}

// Run measures everything, one job at a time.
func Run(ctx context.Context) error {
	return run.Do(ctx, run.Target{Name: "bench", Timeout: run.LongTimeout}, func(ctx context.Context, r *run.Run) error {
		image, err := scenario.FindImage(ctx, r)
		if err != nil {
			return err
		}
		binary, err := os.Executable()
		if err != nil {
			return err
		}
		scratch, err := os.MkdirTemp("", "quorumgate-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		// Under a name of its own, it can neither meet nor remove a user's cluster.
		r.Settings.Name, r.Settings.Keep = "bench-"+r.ID, false
		b := &bench{
			Run: r, binary: binary, image: image, scratch: scratch, rows: [][]string{{"", "measured", "target"}},
			env: []string{"QG_IMAGE=" + image, "QG_NAME=" + r.Settings.Name, "QG_OUT=" + scratch, "QG_KEEP=false"},
		}
		for _, part := range []func(context.Context) error{b.verify, b.spreading, b.scaling, b.targets, b.rehearsing, b.auditing, b.judging, b.recording} {
			if err := part(ctx); err != nil {
				return err
			}
		}
		r.Terminal.Say("")
		r.Terminal.Table(b.rows)
		return nil
	})
}

func (b *bench) row(what, measured, target string) {
	b.rows = append(b.rows, []string{what, measured, target})
}

// againstBaseline adds a row only if there is a baseline.
func (b *bench) againstBaseline(what string, c cost, target string) {
	if b.baseline.wall > 0 {
		b.row(what+" / baseline", c.times(b.baseline), target)
	}
}

func (b *bench) time(ctx context.Context, title string, env []string, command ...string) (c cost, err error) {
	err = b.Terminal.Step(title, func() (string, error) {
		c, err = measure(ctx, append(env, b.env...), command...)
		return "", err
	})
	return c, err
}

func (b *bench) timeVerify(ctx context.Context, messages int) (cost, error) {
	return b.time(ctx, fmt.Sprintf("verify %d messages", messages), []string{"QG_MESSAGES=" + strconv.Itoa(messages)}, b.binary, "verify")
}

// verify takes turns with the baseline, so that both meet the same machine.
func (b *bench) verify(ctx context.Context) error {
	var ours, theirs []cost
	for range rounds {
		c, err := b.timeVerify(ctx, 1000)
		ours = append(ours, c)
		if err == nil && b.Settings.Baseline != "" {
			c, err = b.time(ctx, "the baseline", nil, "sh", "-c", b.Settings.Baseline)
			theirs = append(theirs, c)
		}
		if err != nil {
			return err
		}
	}
	if theirs != nil {
		b.baseline = median(theirs)
		b.row("baseline", b.baseline.String(), "")
	}
	b.verified = median(ours)
	b.row("verify", median(ours).String(), "")
	b.againstBaseline("verify", median(ours), "at most 0.40; goal 0.25")
	b.row("verify, memory", median(ours).memory(), "under 100 MB")
	return nil
}

func (b *bench) scaling(ctx context.Context) error {
	small, err := b.timeVerify(ctx, 10_000)
	if err != nil {
		return err
	}
	large, err := b.timeVerify(ctx, 100_000)
	b.row("verify 10,000 messages", small.String(), "")
	b.row("verify 100,000 messages", large.String(), "")
	b.row("100,000 / 10,000", large.times(small), "at most 10")
	b.row("verify 100,000, memory", large.memory(), "under 100 MB")
	return err
}

func (b *bench) targets(ctx context.Context) error {
	type timed struct{ words, goal string }
	targets := []timed{{"scenario faults", "at most 7"}, {"scenario chain,patterns", "at most 6"}, {"features", "at most 1.5"}}
	if b.Settings.Privileged {
		targets = append(targets, timed{"scenario power", "at most 4"})
	}
	for _, target := range targets {
		c, err := b.time(ctx, target.words, nil, append([]string{b.binary}, strings.Fields(target.words)...)...)
		if err != nil {
			return err
		}
		b.row(target.words, c.String(), "")
		b.againstBaseline(target.words, c, target.goal)
		b.row(target.words+", memory", c.memory(), "under 100 MB")
	}
	return nil
}
