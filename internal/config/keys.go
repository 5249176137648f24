package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/distribution/reference"
)

const (
	prefix      = "QG_"
	maxHosts    = 7
	maxMessages = 1_000_000
	// A node gets its conf in one environment variable, which Linux caps at 128 KiB.
	maxConfBytes = 100 << 10
)

// key is one setting: its name in the file, and how its text is read.
type key struct {
	name string
	set  func(s *Settings, text string) error
}

var keys = []key{
	field("version", parseVersion, func(s *Settings) *Version { return &s.Version }),
	field("image", parseImage, func(s *Settings) *string { return &s.Image }),
	field("nodes", oneOf(3, 5, 7), func(s *Settings) *int { return &s.Nodes }),
	field("name", parseName, func(s *Settings) *string { return &s.Name }),
	field("messages", parseMessages, func(s *Settings) *int { return &s.Messages }),
	field("stop", oneOf(Graceful, Kill), func(s *Settings) *StopMode { return &s.Stop }),
	field("keep", parseBool, func(s *Settings) *bool { return &s.Keep }),
	field("out", asIs, func(s *Settings) *string { return &s.Out }),
	field("timeout", parseDuration, func(s *Settings) *time.Duration { return &s.Timeout }),
	field("seed", parseSeed, func(s *Settings) *uint64 { return &s.Seed }),
	field("timing", oneOf(Fast, Stock), func(s *Settings) *Timing { return &s.Timing }),
	field("conf", readConf, func(s *Settings) *string { return &s.Conf }),
	field("max_gap", parseDuration, func(s *Settings) *time.Duration { return &s.MaxGap }),
	field("definitions", asIs, func(s *Settings) *string { return &s.Definitions }),
	field("privileged", parseBool, func(s *Settings) *bool { return &s.Privileged }),
	field("hosts", parseHosts, func(s *Settings) *[]string { return &s.Hosts }),
	field("host_cut", asIs, func(s *Settings) *string { return &s.HostCut }),
	field("host_restore", asIs, func(s *Settings) *string { return &s.HostRestore }),
	field("upgrade_from", parseOrigin, func(s *Settings) *Origin { return &s.UpgradeFrom }),
	field("shard", parseShard, func(s *Settings) *Shard { return &s.Shard }),
	field("baseline", asIs, func(s *Settings) *string { return &s.Baseline }),
}

// listKeys exist only in the file.
var listKeys = []string{"versions", "scenarios", "apps", "waivers"}

// field leaves the setting at its default if the text is invalid.
func field[T any](name string, parse func(string) (T, error), at func(*Settings) *T) key {
	return key{name, func(s *Settings, text string) error {
		value, err := parse(text)
		if err == nil {
			*at(s) = value
		}
		return err
	}}
}

func keyNames() []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

func variableOf(name string) string { return prefix + strings.ToUpper(name) }

func asIs(text string) (string, error) { return text, nil }

func oneOf[T any](choices ...T) func(string) (T, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = fmt.Sprint(choice)
	}
	return func(text string) (none T, _ error) {
		if i := slices.Index(names, strings.ToLower(text)); i >= 0 {
			return choices[i], nil
		}
		last := len(names) - 1
		return none, fmt.Errorf("want %s or %s", strings.Join(names[:last], ", "), names[last])
	}
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$`)

func parseName(text string) (string, error) {
	if !namePattern.MatchString(text) {
		return "", errors.New("want up to 63 letters, digits, '_', '.' or '-', starting with a letter or digit")
	}
	return text, nil
}

func parseImage(text string) (string, error) {
	if _, err := reference.ParseAnyReference(text); err != nil {
		return "", fmt.Errorf("want an image name such as rabbitmq:4.3: %w", err)
	}
	return text, nil
}

func parseHosts(text string) (hosts []string, _ error) {
	for host := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if slices.Contains(hosts, host) {
			return nil, fmt.Errorf("%.80q is listed twice", host)
		}
		if scheme, _, isAddress := strings.Cut(host, "://"); isAddress && !slices.Contains([]string{"ssh", "tcp", "unix"}, scheme) || !isAddress && strings.ContainsAny(host, ":@/") {
			return nil, fmt.Errorf("%.80q is no engine: want ssh://user@host, tcp://host:port, unix://path or the name of a Docker context", host)
		}
		hosts = append(hosts, host)
	}
	if len(hosts) == 0 || len(hosts) > maxHosts {
		return nil, fmt.Errorf("want 1 to %d engines, with commas between them", maxHosts)
	}
	return hosts, nil
}

func parseMessages(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxMessages {
		return 0, fmt.Errorf("want a whole number from 1 to %d, in plain digits", maxMessages)
	}
	return n, nil
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("want a whole number, 0 or more")
	}
	return seed, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}

func parseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, errors.New("want a positive duration with its unit, such as 90s or 5m")
	}
	return duration, nil
}

func readConf(path string) (string, error) { return readText(path, maxConfBytes) }
