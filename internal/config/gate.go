package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Shard is one share of a gate's work, counted from 1. Its zero value is all of it.
type Shard struct{ Index, Of int }

func (s Shard) String() string {
	if s.Of == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Of)
}

// Takes deals the jobs out in turn, so that neighbours, which take about as long, go to different shards.
func (s Shard) Takes(job int) bool { return s.Of == 0 || job%s.Of == s.Index-1 }

var shardPattern = regexp.MustCompile(`^([1-9]\d{0,3}) */ *([1-9]\d{0,3})$`)

func parseShard(text string) (s Shard, _ error) {
	if parts := shardPattern.FindStringSubmatch(text); parts != nil {
		s.Index, _ = strconv.Atoi(parts[1]) // the pattern has checked both
		s.Of, _ = strconv.Atoi(parts[2])
	}
	if s.Of == 0 || s.Index > s.Of {
		return Shard{}, errors.New("want a share such as 2/4, counted from 1")
	}
	return s, nil
}

// parseList reads a list of single values, and drops repeats.
func parseList[T comparable](key string, list []*yaml.Node, parse func(string) (T, error)) (values []T, _ error) {
	for _, node := range list {
		var text string
		if err := node.Decode(&text); err != nil || text == "" {
			return nil, fmt.Errorf("%s line %d: %s: want a list of single values", fileName, node.Line, key)
		}
		value, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s line %d: %s has %.80q: %w", fileName, node.Line, key, text, err)
		}
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values, nil
}

// readLists reads what only the file can say. The variable QG_VERSION wins over its versions.
func (s *Settings) readLists(values map[string]value) error {
	var errs [4]error
	s.Apps, errs[3] = parseApps(values["apps"].list)
	s.Waivers, errs[0] = parseWaivers(values["waivers"].list)
	if given, listed := values["scenarios"]; listed {
		s.Scenarios, errs[1] = parseList("scenarios", given.list, asIs)
		s.Scenarios = append([]string{}, s.Scenarios...) // an empty list asks for none, and not for the default
	}
	if s.Versions, errs[2] = parseList("versions", values["versions"].list, parseVersion); values["version"].origin == variableOf("version") {
		s.Versions = nil
	}
	return errors.Join(errs[:]...)
}

// ForVersion is the settings of one of a gate's versions.
func (s Settings) ForVersion(v Version) Settings {
	s.Version, s.given = v, maps.Clone(s.given)
	s.given["version"], s.given["shard"] = string(v), ""
	return s
}
