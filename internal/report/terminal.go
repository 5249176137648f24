// Package report shows a run's progress and its verdict to people.
package report

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"
)

// style is the parameter of an ANSI escape sequence.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

const indent = "      "

// Terminal prints whole lines, which read the same in a CI log.
type Terminal struct {
	out    io.Writer
	colour bool
}

// NewTerminal uses colour only on a TTY, and not under NO_COLOR.
func NewTerminal(out io.Writer) *Terminal {
	file, isFile := out.(*os.File)
	isTTY := isFile && term.IsTerminal(int(file.Fd()))
	return &Terminal{out, isTTY && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Step announces work, does it, and prints its time and what it found.
func (t *Terminal) Step(title string, work func() (found string, err error)) error {
	t.line(t.paint(bold, "==> "+title))
	began := time.Now()
	found, err := work()
	took := t.paint(faint, fmt.Sprintf("%.1fs", time.Since(began).Seconds()))
	if err != nil {
		t.line("    " + t.paint(red, "failed") + " " + took)
	} else {
		t.line(strings.TrimRight("    "+t.paint(green, "ok")+" "+took+"  "+Printable(found), " "))
	}
	return err
}

// Note prints a remark under the current step.
func (t *Terminal) Note(text string) { t.line("    " + Printable(text)) }

// Say prints a line of its own.
func (t *Terminal) Say(text string) { t.line(Printable(text)) }

// Table prints rows in aligned columns.
func (t *Terminal) Table(rows [][]string) {
	for _, line := range aligned(rows) {
		t.line(line)
	}
}

func aligned(rows [][]string) (lines []string) {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(columns, Printable(strings.Join(row, "\t"))) // a Builder never fails
	}
	_ = columns.Flush()
	for line := range strings.Lines(table.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

// Warn prints a warning.
func (t *Terminal) Warn(text string) { t.line(t.paint(yellow, "warning:") + " " + Printable(text)) }

func (t *Terminal) line(text string) {
	_, _ = fmt.Fprintln(t.out, text) // a closed pipe must not stop a run short of its clean-up
}

func (t *Terminal) paint(s style, text string) string {
	if !t.colour {
		return Printable(text)
	}
	return "\x1b[" + string(s) + "m" + Printable(text) + "\x1b[0m"
}

// Printable keeps text from steering the terminal. Its later lines are
// indented, so that they cannot pass for lines of our own.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			safe.WriteString("\n" + indent)
		case r == '\t' || unicode.IsGraphic(r):
			safe.WriteRune(r)
		default:
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return safe.String()
}
