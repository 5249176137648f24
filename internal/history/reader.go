package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine is far above any line that we write.
const maxLine = 1 << 20

// ErrEmpty means that not even the header is whole.
var ErrEmpty = errors.New("the history is empty, or cut off in its first line")

// Reader decodes a history line by line.
type Reader struct {
	Header Header
	lines  *bufio.Reader
	number int
}

// Read opens the history at path for use.
func Read[T any](path string, use func(*Reader) (T, error)) (none T, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return none, err
	}
	defer file.Close()
	reader, err := NewReader(file)
	if err != nil {
		return none, err
	}
	return use(reader)
}

// NewReader reads the header.
func NewReader(source io.Reader) (*Reader, error) {
	text := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	r := &Reader{lines: bufio.NewReaderSize(text, maxLine)}
	line, err := r.next()
	if errors.Is(err, io.EOF) {
		return nil, ErrEmpty
	}
	if err != nil {
		return nil, err
	}
	// A newer header may not fit Header, so its format is read alone.
	var version struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(line, &version); err != nil {
		return nil, r.malformed(err)
	}
	if version.Format > Format {
		return nil, fmt.Errorf("the history has format %d, and this quorumgate reads up to format %d: use a newer one", version.Format, Format)
	}
	if err := json.Unmarshal(line, &r.Header); err != nil {
		return nil, r.malformed(err)
	}
	if r.Header.Kind != Begin || r.Header.Format < 1 {
		return nil, r.malformed(errors.New("a history starts with a header that gives its format"))
	}
	return r, nil
}

// Events yields the rest of the history, and stops after the first error.
func (r *Reader) Events() iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for {
			event, err := r.event()
			if errors.Is(err, io.EOF) || !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// About returns the events of these messages. It decodes no other line, and so is many times quicker than Events.
func (r *Reader) About(ids []string) (events []Event, _ error) {
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	for {
		line, err := r.next()
		if errors.Is(err, io.EOF) {
			return events, nil
		}
		if err != nil {
			return nil, err
		}
		_, rest, _ := bytes.Cut(line, []byte(`"id":"`))
		id, _, _ := bytes.Cut(rest, []byte(`"`))
		var event Event
		if (wanted[string(id)] || bytes.IndexByte(id, '\\') >= 0) && json.Unmarshal(line, &event) == nil && event.ID != "" && wanted[string(event.ID)] {
			events = append(events, event)
		}
	}
}

func (r *Reader) event() (Event, error) {
	line, err := r.next()
	if err != nil {
		return Event{}, err
	}
	var event Event
	if err = json.Unmarshal(line, &event); err == nil {
		err = event.validate()
	}
	if err != nil {
		return Event{}, r.malformed(err)
	}
	return event, nil
}

// next returns the next line that is not blank. It drops a torn last line,
// which is what a process leaves when it dies while writing.
func (r *Reader) next() ([]byte, error) {
	for {
		line, err := r.lines.ReadSlice('\n')
		r.number++
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			return nil, r.malformed(fmt.Errorf("it is longer than %d bytes", maxLine))
		case errors.Is(err, io.EOF) && json.Valid(line):
			return line, nil
		case err != nil:
			return nil, err
		case len(bytes.TrimSpace(line)) > 0:
			return line, nil
		}
	}
}

func (r *Reader) malformed(cause error) error {
	return fmt.Errorf("line %d is malformed: %w", r.number, cause)
}

func (e Event) validate() error {
	complete := true
	switch e.Kind {
	case DeadLetter:
		complete = e.Route != nil
	case Topology, Declared:
		complete = e.Model != nil && e.Model.Whole()
	case Publish, Confirm, Refuse, Unknown:
		complete = e.ID != ""
	case Inject:
		complete = e.Fault != nil && len(e.Fault.Nodes) > 0
	case Declare:
		complete = len(e.Nodes) > 0
	case Drained:
		complete = e.Drain != nil
	case Upgraded:
		complete = e.Upgrade != nil
	case Metrics:
		complete = e.Depth != nil
	case Measured:
		complete = e.Measure != nil
	case Skip, Unexercised:
		complete = e.Reason != ""
	case Deliver, Ack, Reject, Requeue, WorkFailed, Handled: // a stranger's message may have no id
	case Connect, Break, Close, Cancel, Withheld, Abandoned, BadTag, RolledBack, Foreign, Malformed, Exit:
		complete = e.Wire != nil
	case Subscribe, Die, Tally, Blocked, Emptied, Recovered, Overdue, Stopping:
	case Struck, Elected, Effect, Heal, Restored, Healed, CanaryGone, Split, TrafficOn, TrafficOff, Lapse, Stall, Batch, Gone, End:
	default:
		return fmt.Errorf("%q is no known event", e.Kind)
	}
	if !complete {
		return fmt.Errorf("the %q event lacks its subject", e.Kind)
	}
	return nil
}
