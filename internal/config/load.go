package config

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/suggest"
)

// Load reads quorumgate.yaml in the working folder, and then the QG_ variables,
// which win. With an error it still returns every setting that was valid, so
// that the caller can find the results folder.
func Load() (Settings, error) {
	text, err := readText(fileName, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	folder, folderErr := os.Getwd()
	settings, parseErr := parse(text, os.Environ(), folder)
	const misnamed = "quorumgate.yml"
	if _, err := os.Stat(misnamed); err == nil {
		settings.Warnings = append(settings.Warnings, misnamed+" is ignored: the settings file is "+fileName)
	}
	return settings, errors.Join(err, folderErr, parseErr)
}

func parse(file string, environ []string, folder string) (Settings, error) {
	s := Settings{
		Nodes: 3, Name: nameOf(folder), Messages: 1000, Stop: Graceful,
		Seed: rand.Uint64N(1_000_000_000), given: map[string]string{},
	}
	values, err := parseFile(file)
	problems := []error{err}
	s.Warnings = readVariables(environ, values)
	for _, k := range keys {
		v := values[k.name]
		text := strings.TrimSpace(v.text)
		if text == "" {
			continue
		}
		s.given[k.name] = text
		if err := k.set(&s, text); err != nil {
			problems = append(problems, fmt.Errorf("%s is %.80q: %w", v.origin, text, err))
		}
	}
	err = s.readLists(values)
	s.deriveDefaults()
	return s, errors.Join(append(problems, err)...)
}

// readVariables adds to values, and warns of unknown variables. An empty one
// counts as unset, since that is how CI systems pass an input that was left out.
func readVariables(environ []string, values map[string]value) (warnings []string) {
	for _, entry := range environ {
		variable, text, _ := strings.Cut(entry, "=")
		suffix, ours := strings.CutPrefix(variable, prefix)
		if !ours {
			continue
		}
		name := strings.ToLower(suffix)
		if !slices.Contains(keyNames(), name) || variable != variableOf(name) {
			nearest := variableOf(suggest.Nearest(name, keyNames()))
			warnings = append(warnings, fmt.Sprintf("%s is no setting, and is ignored: did you mean %s?", variable, nearest))
		} else if strings.TrimSpace(text) != "" {
			values[name] = value{text: text, origin: variable}
		}
	}
	return warnings
}

// deriveDefaults fills in the settings whose defaults depend on others.
func (s *Settings) deriveDefaults() {
	s.Out = cmp.Or(s.Out, filepath.Join(s.Dir(), "out"))
	if s.Image == "" {
		s.Version = cmp.Or(s.Version, DefaultVersion)
	}
	if s.Versions == nil {
		s.Versions = []Version{s.Version}
	}
	if s.given["conf"] != "" || s.MaxGap > 0 {
		s.Timing = cmp.Or(s.Timing, Stock)
	}
	s.Timing = cmp.Or(s.Timing, Fast)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// nameOf ends in a hash of the whole path, so that two checkouts never share a cluster.
func nameOf(folder string) string {
	base := notInName.ReplaceAllString(strings.ToLower(filepath.Base(folder)), "-")
	base = strings.Trim(base[:min(len(base), 30)], "-")
	return fmt.Sprintf("%s-%06x", cmp.Or(base, "cluster"), crc32.ChecksumIEEE([]byte(folder))>>8)
}
