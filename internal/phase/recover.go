package phase

import (
	"context"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/history"
)

// Recover reads the queue to its end through a survivor. The run then judges the round.
func (s *Session) Recover(ctx context.Context) error {
	return s.Terminal.Step("read every message, confirm one more, and prove the queue drained", func() (string, error) {
		closing, err := s.stage.Drain(ctx, s.messageID(s.round.sent+1)+markerTag)
		if err != nil || closing.Kind == history.Gone {
			return closing.Reason, err
		}
		return fmt.Sprintf("talked to %s; the leader is %s, in term %d", closing.Node, closing.Raft.Leader, closing.Raft.Term), nil
	})
}
