package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/quorumgate/quorumgate/internal/release"
)

// Command is a shell command that runs target on this cluster, with these settings.
func (s Settings) Command(target ...string) string { return s.command(nil, target) }

// RepeatCommand also repeats the run's choices, and keeps its cluster.
func (s Settings) RepeatCommand(target ...string) string {
	if s.Keep { // this run's cluster would be in the way
		target = append([]string{"clean"}, target...)
	}
	return s.command(map[string]string{"seed": strconv.FormatUint(s.Seed, 10), "keep": "true"}, target)
}

// WithRound is the settings of a verify that does what the phases did, whichever processes ran them.
func (s Settings) WithRound(messages int, stop StopMode) Settings {
	s.given = maps.Clone(s.given)
	if messages > 0 && messages != s.Messages {
		s.given["messages"] = strconv.Itoa(min(messages, maxMessages))
	}
	if stop != "" && stop != s.Stop {
		s.given["stop"] = string(stop)
	}
	return s
}

// CleanCommand removes this cluster.
func (s Settings) CleanCommand() string { return s.CleanCommandFor(s.given["name"]) }

// CleanCommandFor removes the cluster of that name, for which only its hosts matter besides.
func (s Settings) CleanCommandFor(name string) string {
	return Settings{given: map[string]string{"name": name, "hosts": s.given["hosts"]}}.Command("clean")
}

func (s Settings) command(overrides map[string]string, target []string) string {
	var words []string
	for _, name := range keyNames() {
		text, overridden := overrides[name]
		if !overridden {
			text = s.given[name]
		}
		if text != "" {
			words = append(words, variableOf(name)+"="+shellescape.Quote(text))
		}
	}
	return strings.Join(slices.Concat(words, []string{release.Command(), shellescape.QuoteCommand(target)}), " ")
}
