package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/exit"
	"github.com/quorumgate/quorumgate/internal/report"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// cleanUpTimeout is for each step after the work. They have a deadline of their own, and no signal stops them.
const cleanUpTimeout = time.Minute

// conclude saves the evidence, judges it, and cleans up. No later error hides an earlier one.
func (r *Run) conclude(ctx context.Context, cause error) error {
	problems := []error{cause}
	if r.claim != nil && r.claim.SaveEvidence != nil {
		problems = append(problems, Regardless(ctx, func(ctx context.Context) error { return r.claim.SaveEvidence(ctx, cause) }))
	}
	var v verdict.Run
	if r.givesVerdict() {
		err := await.Safely(func() (err error) {
			v, err = r.Results.Conclude(r.Run, cause)
			return err
		})
		if err == nil && v.Outcome == verdict.Pass && r.claim != nil && r.claim.Passed != nil {
			err = r.claim.Passed()
		}
		problems = append(problems, err)
	}
	if r.claim != nil {
		failed := errors.Join(problems...) != nil || ctx.Err() != nil || r.givesVerdict() && v.Outcome != verdict.Pass
		problems = append(problems, r.release(ctx, failed))
	}
	if v.Outcome != "" {
		r.announce(v, cause)
	}
	return finalError(v, cause, errors.Join(problems[1:]...))
}

// announce shows the verdict in the terminal and, on GitHub Actions, on the job's page.
func (r *Run) announce(v verdict.Run, cause error) {
	r.Terminal.Verdict(v, string(r.Results), cause)
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = file.Write(append(report.Markdown(v), '\n'))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		r.Terminal.Warn("the summary is not added to GITHUB_STEP_SUMMARY: " + err.Error())
	}
}

func (r *Run) release(ctx context.Context, failed bool) error {
	if !failed && !r.claim.Temporary || r.Docker.Yielded() {
		return Regardless(ctx, r.Docker.Dismiss)
	}
	if r.Settings.Keep {
		r.Terminal.Say(fmt.Sprintf("The cluster %s is kept. Look at it with `%s`, and remove it with `%s`.",
			r.Settings.Name, r.Settings.Command("status"), r.Settings.CleanCommand()))
		return nil
	}
	return errors.Join(Regardless(ctx, r.claim.Remove), Regardless(ctx, r.Docker.Dismiss))
}

// Regardless runs a step of the clean-up, whatever has become of ctx.
func Regardless(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	return await.Safely(func() error { return step(ctx) })
}

// finalError is what Mage prints, and exits by. It is the only source of exit.Broken.
func finalError(v verdict.Run, cause, later error) error {
	status := exit.Inconclusive
	switch {
	case v.Outcome == verdict.Fail:
		status, cause = exit.Broken, errors.Join(errors.New("a guarantee was broken: "+firstFinding(v, verdict.Error)), cause)
	case exit.Has(cause, exit.Invalid):
		status = exit.Invalid
	case cause == nil && v.Outcome == verdict.Inconclusive:
		cause = errors.New("the run proves nothing: " + firstFinding(v, verdict.Doubt))
	}
	if err := errors.Join(cause, later); err != nil {
		return exit.With(status, errors.New(report.Printable(err.Error())))
	}
	return nil
}

func firstFinding(v verdict.Run, severity verdict.Severity) string {
	for _, scenario := range v.Scenarios {
		for _, finding := range scenario.Findings {
			if finding.Severity == severity {
				if scenario.Topology != nil || scenario.Commands != nil {
					return finding.Subject + ": " + finding.Message
				}
				return finding.Message
			}
		}
	}
	if len(v.Skipped) > 0 {
		return "no scenario that was asked for applies to this series"
	}
	return "no scenario was judged"
}
