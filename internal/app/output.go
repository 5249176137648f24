package app

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

const (
	maxOutput = 64 << 20
	tailLines = 12
)

// output keeps what a command prints, without the cluster's password.
type output struct {
	file     *os.File
	password []byte

	mu      sync.Mutex
	written int
	tail    []string
}

// copy reads to the end, whatever becomes of the file, so that the command never blocks.
func (o *output) copy(from io.Reader) (failed error) {
	for lines := bufio.NewReaderSize(from, 64<<10); ; {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 && failed == nil {
			failed = o.keep(bytes.ReplaceAll(line, o.password, []byte("PASSWORD")))
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return failed
		}
	}
}

func (o *output) keep(line []byte) (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tail = append(o.tail[max(0, len(o.tail)+1-tailLines):], fmt.Sprintf("%.300s", bytes.TrimRight(line, "\r\n")))
	if o.written > maxOutput {
		return nil
	}
	if o.written += len(line); o.written > maxOutput {
		line = fmt.Appendf(line, "\n(the output after the first %d MiB is not kept)\n", maxOutput>>20)
	}
	_, err = o.file.Write(line)
	return err
}

// ending is for the terminal alone, since a command may print bodies.
func (o *output) ending() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.tail) == 0 {
		return "printed nothing."
	}
	return fmt.Sprintf("printed this last, as %s has it:\n%s", o.file.Name(), strings.Join(o.tail, "\n"))
}
