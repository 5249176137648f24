package bench

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

const judgedMessages = 1_000_000

func (b *bench) judging(ctx context.Context) error {
	path := filepath.Join(b.scratch, "large", "history.jsonl")
	var decoded cost
	err := b.Terminal.Step("make up a history of a million messages, and merely decode it", func() (_ string, err error) {
		if err := writeLargeHistory(path); err != nil {
			return "", err
		}
		decoded, err = timed(func() error { return decodeLines(path) })
		return "", err
	})
	if err != nil {
		return err
	}
	judged, err := b.time(ctx, "judge it", nil, b.binary, "judge", filepath.Dir(path))
	b.row("judge 1,000,000 messages", judged.String(), "")
	b.row("judge / decoding the lines", judged.times(decoded), "at most 2")
	b.row("judge, memory", judged.memory(), "under 400 MB")
	return err
}

// writeLargeHistory writes the four lines of each message as a real run does.
func writeLargeHistory(path string) error {
	const queue = "quorumgate.bench"
	log, err := history.Create(path, history.Header{
		Scenario: "large", Started: time.Now(), Cluster: history.Cluster{Nodes: 3},
		Guarantees: []history.Guarantee{history.ConfirmedIsDelivered, history.NothingUnexpected},
	})
	if err != nil {
		return err
	}
	var id history.MessageID
	for i := 0; i < judgedMessages && err == nil; i++ {
		id = history.MessageID(fmt.Sprintf("p%d-%d", i%3+1, i/3+1))
		event := func(kind history.Kind, client string, digest history.Digest) history.Event {
			return history.Event{Kind: kind, ID: id, Queue: queue, Node: "mq1", Client: client, Digest: digest}
		}
		digest := history.DigestOf([]byte(id))
		err = log.Record(event(history.Publish, "p1", digest), event(history.Confirm, "p1", 0), event(history.Deliver, "c1", digest), event(history.Ack, "c1", 0))
	}
	drained := history.Event{
		Kind: history.Drained, Queue: queue, Raft: &history.Raft{Leader: "mq1"},
		Drain: &history.Drain{Marker: id, Up: []quorum.Node{"mq1", "mq2"}},
	}
	return errors.Join(err, log.Record(drained), log.End(nil))
}

func decodeLines(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), 0)
	for lines.Scan() {
		var event history.Event
		if err := json.Unmarshal(lines.Bytes(), &event); err != nil {
			return err
		}
	}
	return lines.Err()
}
