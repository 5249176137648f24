package phase

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/run"
)

// round is the batches published since the last pass, and the stop that follows
// them. Its live history is all the state that a cluster has outside Docker.
type round struct {
	header history.Header
	// sent counts the ids that are used up, confirmed or not.
	sent, markers, confirmed, deliveries, batches int
	// stopped is the leader whose stop was proven after the last batch, and has not been healed.
	stopped quorum.Node
	// stop is how the last leader was stopped.
	stop config.StopMode
}

// livePath differs by engine, since one name can stand on several.
func livePath(r *run.Run) string {
	return filepath.Join(r.Settings.Dir(), "state", fmt.Sprintf("round-%.4x.jsonl", sha256.Sum256([]byte(r.Docker.ID))))
}

func readRound(path string) (round, error) {
	return history.Read(path, func(live *history.Reader) (round, error) {
		r := round{header: live.Header}
		var struck quorum.Node
		for event, err := range live.Events() {
			if err != nil {
				return r, err
			}
			switch event.Kind {
			case history.Publish:
				r.notePublish(event)
			case history.Confirm:
				r.confirmed++
			case history.Deliver:
				r.deliveries++
			case history.Batch:
				r.batches++
			case history.Inject:
				struck, r.stopped, r.stop = event.Fault.Nodes[0], "", config.Graceful
				if event.Fault.Kind == history.Kill {
					r.stop = config.Kill
				}
			case history.Effect:
				r.stopped = struck
			case history.Heal:
				r.stopped = ""
			default:
			}
		}
		return r, nil
	})
}

func (r *round) notePublish(e history.Event) {
	switch {
	case e.Resend > 0:
	case isMarker(e.ID):
		r.sent, r.markers = r.sent+1, r.markers+1
	default:
		r.sent, r.stopped = r.sent+1, ""
	}
}

// removeState also removes the folders that this leaves empty.
func removeState(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := filepath.Dir(path); dir != "." && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}
