package config

import (
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Command is a shell command that runs target on this cluster, with these settings.
func (s Settings) Command(target ...string) string { return s.command(nil, target) }

// RepeatCommand also repeats the run's choices, and keeps its cluster.
func (s Settings) RepeatCommand(target ...string) string {
	return s.command(map[string]string{"seed": strconv.FormatUint(s.Seed, 10), "keep": "true"}, target)
}

// CleanCommand removes this cluster, for which only its name matters.
func (s Settings) CleanCommand() string {
	return Settings{given: map[string]string{"name": s.given["name"]}}.Command("clean")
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
	return strings.Join(slices.Concat(words, []string{"go tool mage", shellescape.QuoteCommand(target)}), " ")
}
