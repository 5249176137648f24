package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// maxWaiverBytes keeps them all on the first line of a history.
const maxWaiverBytes = 100 << 10

func parseWaivers(list []*yaml.Node) (waivers []verdict.Waiver, _ error) {
	size := 0
	for _, node := range list {
		w, err := parseWaiver(node)
		if err != nil {
			return nil, fmt.Errorf("%s %w", fileName, err)
		}
		if size += len(w.Rule) + len(w.Subject) + len(w.Reason) + 10; size > maxWaiverBytes {
			return nil, fmt.Errorf("%s line %d: the waivers are larger than the limit of %d KiB; a pattern can cover many subjects", fileName, node.Line, maxWaiverBytes>>10)
		}
		waivers = append(waivers, w)
	}
	return waivers, nil
}

func parseWaiver(node *yaml.Node) (w verdict.Waiver, _ error) {
	var rule string
	err := readMapping(node, "", map[string]reader{"rule": into(&rule, asIs), "subject": into(&w.Subject, asIs), "reason": into(&w.Reason, asIs)})
	w.Rule, w.Reason = verdict.Rule(rule), strings.TrimSpace(w.Reason)
	for _, field := range [][2]string{{"rule", rule}, {"subject", w.Subject}, {"reason", w.Reason}} {
		if err == nil && strings.TrimSpace(field[1]) == "" {
			err = fmt.Errorf("line %d: a waiver needs a %s", node.Line, field[0])
		}
	}
	return w, err
}
