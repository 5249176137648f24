// Package phase holds the steps behind the six targets: the scenario verify,
// cut so that each step can run in a process of its own.
package phase

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
)

const (
	// Scenario is the name under which the phases are judged.
	Scenario  = "verify"
	queueName = "quorumgate.verify"
	markerTag = "-marker"
)

// Session is one invocation's dealings with the cluster and its round.
type Session struct {
	*run.Run
	// stage is set once the cluster is there, and the round is open.
	stage scenario.Stage
	round round
	// temporary is true if the cluster goes when the run ends.
	temporary bool
}

type sessionKey struct{}

// Do runs work as a target. The context carries the session to the target's dependencies.
func Do(ctx context.Context, target run.Target, work func(context.Context, *Session) error) error {
	return run.Do(ctx, target, func(ctx context.Context, r *run.Run) error {
		if len(r.Scenarios) > 0 && r.Settings.MaxGap > 0 {
			r.Terminal.Warn("QG_MAX_GAP is not judged here, since the cluster is idle when its leader stops: see `" + r.Settings.Command("scenario", "leader-stop") + "`")
		}
		s := &Session{Run: r}
		return work(context.WithValue(ctx, sessionKey{}, s), s)
	})
}

// From returns the session of a context that Do made.
func From(ctx context.Context) *Session {
	s, _ := ctx.Value(sessionKey{}).(*Session)
	return s
}

// claim is the point from which a failure saves the logs and removes the cluster.
func (s *Session) claim() {
	s.Claim(run.Claim{Temporary: s.temporary, SaveEvidence: s.saveEvidence, Passed: s.closeRound, Remove: s.Clean})
}

func (s *Session) takeStage(c *cluster.Cluster, live *history.Writer) {
	s.stage = scenario.NewStage(s.Run, Scenario, cluster.Queue{Cluster: c, Name: queueName}, live)
}

// startRound replaces the live history with an empty one.
func (s *Session) startRound(on history.Cluster, number int) (*history.Writer, error) {
	h := s.Header(Scenario, on)
	h.Round, h.Guarantees = number, []history.Guarantee{history.ConfirmedIsDelivered, history.NothingUnexpected}
	h.Proofs = []history.Proof{history.LeaderReplaced, history.DrainedBySurvivors}
	s.round = round{header: h}
	return history.Create(livePath(s.Run), s.round.header)
}

func (s *Session) closeRound() error {
	next, err := s.startRound(s.round.header.Cluster, s.round.header.Round+1)
	if err != nil {
		return err
	}
	return next.Close()
}

// messageID numbers the messages of a round from 1, across its batches.
func (s *Session) messageID(number int) history.MessageID {
	return history.MessageID(fmt.Sprintf("r%d-%d", s.round.header.Round, number))
}

func isMarker(id history.MessageID) bool { return strings.HasSuffix(string(id), markerTag) }

func (s *Session) saveEvidence(ctx context.Context, cause error) error {
	judged := len(s.Scenarios) > 0
	var problems []error
	if s.stage.History != nil {
		s.stage.Queue.Close()
		problems = append(problems, s.stage.History.Close())
		if judged {
			problems = append(problems, s.exportRound(cause))
		}
	}
	switch {
	case judged:
		problems = append(problems, scenario.SaveLogs(ctx, s.Run, Scenario, cause != nil))
	case cause != nil:
		problems = append(problems, scenario.SaveLogs(ctx, s.Run, s.Target.Name, true))
	}
	return errors.Join(problems...)
}

// exportRound copies the live history into the results, as this run's. The
// live one stays open, so that the next run resumes the round unless this one passes.
func (s *Session) exportRound(cause error) error {
	header := s.round.header
	header.Run, header.Repeat = s.Run.Run, s.Settings.WithRound(s.round.sent-s.round.markers, s.round.stop).RepeatCommand("verify")
	export, err := history.Create(s.Results.History(Scenario), header)
	if err != nil {
		return err
	}
	if err := export.CopyEvents(livePath(s.Run)); err != nil {
		return errors.Join(err, export.Close())
	}
	return export.End(cause)
}

// Play takes all the phases on a fresh cluster, as one job of a larger run, which must have claimed that cluster.
func Play(ctx context.Context, r *run.Run) error {
	s := &Session{Run: r, temporary: true}
	err := await.Safely(func() error {
		for _, phase := range []func(context.Context) error{s.create, s.Publish, s.StopLeader, s.Recover} {
			if err := phase(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	err = run.Explain(ctx, err)
	return errors.Join(err, run.Regardless(ctx, func(ctx context.Context) error { return s.saveEvidence(ctx, err) }), removeState(livePath(r)))
}
