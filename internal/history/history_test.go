package history_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/judge"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const (
	header  = `{"event":"header","format":1,"cluster":{"nodes":3},"guarantees":["confirmed-is-delivered"]}` + "\n"
	publish = `{"event":"publish","id":"a"}` + "\n"
)

func collect(r *history.Reader) (events []history.Event, _ error) {
	for event, err := range r.Events() {
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

func decode(text string) ([]history.Event, error) {
	r, err := history.NewReader(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return collect(r)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRecordedEventsAreReadableAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.jsonl")
	w := must(history.Create(path, history.Header{Started: time.Now()}))
	defer w.Close()
	want := []history.Event{
		{Kind: history.Deliver, ID: "a\n\"<é\x00", Queue: "q", Node: "mq1", Client: "c", Digest: 7, Resend: 2, Redelivered: true},
		{Kind: history.Inject, Fault: &history.Fault{Kind: history.Kill, Nodes: []quorum.Node{"mq1"}}, Raft: &history.Raft{Leader: "mq1", Term: 3}},
	}
	if err := w.Record(want...); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, must(history.Read(path, collect)), cmpopts.IgnoreFields(history.Event{}, "At")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAppendGoesOnAfterAWriterDied(t *testing.T) {
	for tail, whole := range map[string]int{"": 1, `{"event":"conf`: 1, `{"event":"confirm","id":"a"}`: 2} {
		path := filepath.Join(t.TempDir(), "history.jsonl")
		if err := os.WriteFile(path, []byte(header+publish+tail), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := must(history.Append(path, history.Header{Started: time.Now()})).End(nil); err != nil {
			t.Fatal(err)
		}
		if events, err := history.Read(path, collect); err != nil || len(events) != whole+1 {
			t.Errorf("after %q: got %v, %v; want %d events and the end", tail, events, err, whole)
		}
	}
}

func TestAHistoryReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(header+publish, "\n", "\r\n"),
		"byte order mark":  "\ufeff" + header + publish,
		"blank lines":      "\n" + header + " \n" + publish + "\n",
		"no final newline": header + strings.TrimSpace(publish),
		"a torn last line": header + publish + `{"event":"conf`,
	} {
		if events, err := decode(text); err != nil || len(events) != 1 || events[0].ID != "a" {
			t.Errorf("%s: got %v, %v", name, events, err)
		}
	}
}

func TestABadHistoryIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "empty",
		header[:20]:                             "cut off",
		publish:                                 "starts with a header",
		`{"format":2,"cluster":"other"}` + "\n": "format 2",
		header + "oops\n" + publish:             "line 2 is malformed",
		header + header:                         `"header" is no known event`,
		header + `{"event":"confirm"}` + "\n":   "lacks its subject",
		header + `{"event":"fault"}` + "\n":     "lacks its subject",
		header + strings.Repeat("x", 2<<20):     "longer than",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

// FuzzReader also judges what it could read, since the judge relies on the reader's checks.
func FuzzReader(f *testing.F) {
	f.Add(header + publish + `{"event":"confirm","id":"a"}
{"event":"fault","fault":{"kind":"kill","nodes":["mq1"]},"raft":{"leader":"mq1","term":1}}
{"event":"effect","raft":{"leader":"mq2","term":2}}
{"event":"deliver","id":"a"}
{"event":"drained","raft":{"leader":"mq2"},"drain":{"marker":"a","up":["mq2","mq3"]}}
{"event":"heal"}
{"event":"healed"}
{"event":"end"}
`)
	f.Add(header + `{"event":"gone"}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := history.NewReader(strings.NewReader(text))
		if err != nil {
			return
		}
		v, err := judge.History(r.Header, r.Events())
		if err == nil && v.Outcome == verdict.Pass && v.Counts.Confirmed == 0 {
			t.Errorf("a history passes with no confirm: %+v", v)
		}
	})
}
