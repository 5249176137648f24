package topology

import (
	"errors"
	"fmt"
	"regexp"
	resyntax "regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

const (
	maxPattern = 4096
	// All patterns share spareTime, and earn timePerMatch with each name.
	spareTime    = 2 * time.Second
	timePerMatch = 20 * time.Microsecond
)

var errForeignPattern = errors.New("its pattern is not understood")

// pattern is a policy's: a PCRE that is searched for in the bytes of a name. Go's engine, which
// is linear, runs those that it can; one that backtracks runs look-arounds and back-references.
type pattern struct {
	source       string
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
	// needle is text that every match holds, if any is known.
	needle              string
	anchorsEnd, givenUp bool
	// asksForLetters is true if it has a class such as \w.
	asksForLetters bool
}

// patience is how much time matching has taken beyond what it has earned.
type patience struct{ overdrawn time.Duration }

// invalid are the errors that PCRE has too. Any other may be a feature that only PCRE has.
var invalid = []syntax.ErrorCode{
	syntax.ErrUnexpectedParen, syntax.ErrMissingParen, syntax.ErrMissingRepeatArgument, syntax.ErrUnterminatedBracket,
	syntax.ErrIllegalEndEscape, syntax.ErrReversedCharRange, syntax.ErrInvalidRepeatOp,
}

// foreign finds what both engines would take, and read otherwise than PCRE does; and PCRE's verbs, which look like a mistake.
var foreign = regexp.MustCompile(`(^|[^\\])(\\\\)*(\\[hHvVRXKNgo]|\(\*)`)

var letterClass = regexp.MustCompile(`\\[wWbB]|\[:`)

// dependsOnErlang is true if the answer would be another with the Latin-1 letters that Erlang's PCRE knew until OTP 28.
func (p *pattern) dependsOnErlang(name string, matched bool, budget *patience) bool {
	if !p.asksForLetters {
		return false
	}
	asLatin := strings.Map(func(r rune) rune {
		switch {
		case r >= utf8.RuneSelf && unicode.IsUpper(r):
			return 'Q'
		case r >= utf8.RuneSelf && unicode.IsLetter(r):
			return 'q'
		}
		return r
	}, name)
	if asLatin == name {
		return false
	}
	otherwise, _ := p.matches(asLatin, budget)
	return otherwise != matched
}

func compile(source string) (*pattern, error) {
	if len(source) > maxPattern || foreign.MatchString(source) {
		return nil, fmt.Errorf("%w: it is longer than %d bytes, or uses a rare part of PCRE", errForeignPattern, maxPattern)
	}
	p := &pattern{source: source, asksForLetters: letterClass.MatchString(source) && bytewise(source) == source, anchorsEnd: strings.Contains(source, "$") || strings.Contains(source, `\Z`)}
	source = bytewise(source)
	var err error
	if p.linear, err = regexp.Compile(source); err == nil {
		p.needle = needleOf(source)
		return p, nil
	}
	if p.backtracking, err = regexp2.Compile(source, regexp2.RE2); err == nil {
		p.backtracking.MatchTimeout = spareTime / 2
		return p, nil
	}
	if flaw, ok := errors.AsType[*syntax.Error](err); ok && slices.Contains(invalid, flaw.Code) {
		return nil, fmt.Errorf("its pattern is no regular expression: %s", flaw.Code)
	}
	return nil, fmt.Errorf("%w: %w", errForeignPattern, err)
}

// needleOf is the longest literal of a plain sequence. Looking for that is many times quicker than a match.
func needleOf(source string) (needle string) {
	tree, err := resyntax.Parse(source, resyntax.Perl)
	if err != nil || tree.Op != resyntax.OpConcat {
		return ""
	}
	for _, part := range tree.Sub {
		if part.Op == resyntax.OpLiteral && part.Flags&resyntax.FoldCase == 0 && len(string(part.Rune)) > len(needle) {
			needle = string(part.Rune)
		}
	}
	return needle
}

// bytewise makes a character of each byte, since the broker does not match by Unicode.
func bytewise(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	characters := make([]rune, len(text))
	for i := range len(text) {
		characters[i] = rune(text[i])
	}
	return string(characters)
}

// matches gives an error once, if the pattern takes too long. It matches nothing from then on.
func (p *pattern) matches(name string, budget *patience) (bool, error) {
	matched, err := p.search(name, budget)
	// To PCRE, $ also matches before a last newline.
	if line, cut := strings.CutSuffix(name, "\n"); cut && p.anchorsEnd && !matched && err == nil {
		return p.search(line, budget)
	}
	return matched, err
}

func (p *pattern) search(name string, budget *patience) (matched bool, err error) {
	if p.givenUp || !strings.Contains(name, p.needle) {
		return false, nil
	}
	if budget.overdrawn <= spareTime {
		began := time.Now()
		if p.linear != nil {
			matched = p.linear.MatchString(name)
		} else {
			matched, err = p.backtracking.MatchString(name)
		}
		budget.overdrawn += time.Since(began) - timePerMatch
	}
	if err != nil || budget.overdrawn > spareTime {
		p.givenUp = true
		return false, errors.New("it takes too long")
	}
	return matched, nil
}
