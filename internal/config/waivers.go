package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quorumgate/quorumgate/internal/suggest"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// maxWaiverBytes keeps them all on the first line of a history.
const maxWaiverBytes = 100 << 10

var waiverKeys = []string{"rule", "subject", "reason"}

func parseWaivers(list []*yaml.Node) (waivers []verdict.Waiver, _ error) {
	size := 0
	for _, node := range list {
		w, err := parseWaiver(node)
		if err != nil {
			return nil, fmt.Errorf("%s line %d: %w", fileName, node.Line, err)
		}
		if size += len(w.Rule) + len(w.Subject) + len(w.Reason) + 10; size > maxWaiverBytes {
			return nil, fmt.Errorf("%s line %d: the waivers are larger than the limit of %d KiB; a pattern can cover many subjects", fileName, node.Line, maxWaiverBytes>>10)
		}
		waivers = append(waivers, w)
	}
	return waivers, nil
}

func parseWaiver(node *yaml.Node) (none verdict.Waiver, _ error) {
	var fields map[string]string
	if err := node.Decode(&fields); err != nil {
		return none, fmt.Errorf("a waiver wants a rule, a subject and a reason, each once and as text: %w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(waiverKeys, key) {
			return none, fmt.Errorf("a waiver has no key %q: did you mean %q?", key, suggest.Nearest(key, waiverKeys))
		}
	}
	for _, key := range waiverKeys {
		if strings.TrimSpace(fields[key]) == "" {
			return none, fmt.Errorf("a waiver needs a %s", key)
		}
	}
	return verdict.Waiver{Rule: verdict.Rule(fields["rule"]), Subject: fields["subject"], Reason: strings.TrimSpace(fields["reason"])}, nil
}
