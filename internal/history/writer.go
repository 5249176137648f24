package history

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/quorumgate/quorumgate/internal/topology"
)

// Writer appends events to a history file. It is safe for concurrent use.
type Writer struct {
	*output
	half, vhost string
}

type output struct {
	mu     sync.Mutex
	file   *os.File
	buffer *bufio.Writer
	lines  *json.Encoder
	// Offsets count from opened, so that a step of the wall clock cannot bend them.
	opened   time.Time
	openedAt Offset
}

// Create starts a history at path, in place of any earlier one.
func Create(path string, header Header) (*Writer, error) {
	header.Kind, header.Format = Begin, Format
	line, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	if err := atomicwriter.WriteFile(path, append(line, '\n'), 0o644); err != nil {
		return nil, err
	}
	return Append(path, header)
}

// Append goes on with the history at path, which starts with header.
func Append(path string, header Header) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	if err := mendLastLine(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	w := &Writer{output: &output{file: file, buffer: bufio.NewWriterSize(file, 64<<10), opened: time.Now()}}
	w.lines = json.NewEncoder(w.buffer)
	w.openedAt = Offset(w.opened.Sub(header.Started).Microseconds())
	return w, nil
}

// mendLastLine leaves the file as a Reader sees it, and ready for another line.
func mendLastLine(file *os.File) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	tail := make([]byte, min(size, maxLine))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return err
	}
	last := tail[bytes.LastIndexByte(tail, '\n')+1:]
	if json.Valid(last) {
		_, err = file.WriteString("\n")
		return err
	}
	return file.Truncate(size - int64(len(last)))
}

// Half is a writer to the same file, whose events belong to the named half.
func (w *Writer) Half(name string) *Writer { return &Writer{w.output, name, w.vhost} }

// In is a writer to the same file, whose events concern the queues of a vhost.
func (w *Writer) In(vhost string) *Writer { return &Writer{w.output, w.half, vhost} }

// RecordModel records a model, in as many events as that takes.
func (w *Writer) RecordModel(m *topology.Model) error {
	var events []Event
	for _, part := range m.Parts() {
		events = append(events, Event{Kind: Topology, Model: part})
	}
	return w.Record(events...)
}

// Record stamps events with the time and writes them. Once it returns they
// outlive this process, so it is safe to do what they announce.
func (w *Writer) Record(events ...Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := w.openedAt + Offset(time.Since(w.opened).Microseconds())
	for i := range events {
		events[i].At, events[i].Half, events[i].VHost = now, w.half, cmp.Or(events[i].VHost, w.vhost)
		if err := w.lines.Encode(&events[i]); err != nil {
			return fmt.Errorf("recording the history: %w", err)
		}
	}
	if err := w.buffer.Flush(); err != nil {
		return fmt.Errorf("recording the history: %w", err)
	}
	return nil
}

// CopyEvents appends the events of the history at path as they stand.
func (w *Writer) CopyEvents(path string) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	lines := bufio.NewReader(source)
	if _, err := lines.ReadBytes('\n'); err != nil {
		return fmt.Errorf("reading the header of %s: %w", path, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err = io.Copy(w.file, lines)
	return err
}

// End records the last line, with the error that cut the run short, if any, and closes the file.
func (w *Writer) End(cause error) error {
	end := Event{Kind: End}
	if cause != nil {
		end.Reason = cause.Error()
	}
	return errors.Join(w.Record(end), w.Close())
}

// Close syncs and closes the file. The history stays open to Append.
func (w *Writer) Close() error {
	return errors.Join(w.file.Sync(), w.file.Close())
}
