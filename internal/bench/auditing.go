package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/quorumgate/quorumgate/internal/exit"
	"github.com/quorumgate/quorumgate/internal/topology"
)

const (
	auditedQueues   = 100_000
	auditedPolicies = 50
)

func (b *bench) auditing(ctx context.Context) error {
	var audited []cost
	var cold, warm cost
	for _, queues := range []int{auditedQueues / 10, auditedQueues} {
		path := filepath.Join(b.scratch, "definitions.json")
		text, err := json.Marshal(largeDefinitions(queues))
		if err == nil {
			err = os.WriteFile(path, text, 0o600)
		}
		var ours, colds, warms []cost
		for i := 0; i < rounds && err == nil; i++ {
			var c cost
			if cold, warm, err = timeDecoding(text); err == nil {
				c, err = b.time(ctx, fmt.Sprintf("audit %d queues", queues), nil, b.binary, "audit", path)
			}
			ours, colds, warms = append(ours, c), append(colds, cold), append(warms, warm)
		}
		if err != nil {
			return err
		}
		audited, cold, warm = append(audited, median(ours)), median(colds), median(warms)
	}
	b.row("audit 100,000 queues", audited[1].String(), "")
	b.row("audit / decoding the JSON into new memory", audited[1].times(cold), "at most 5")
	b.row("audit / decoding it into memory at hand", audited[1].times(warm), "")
	b.row("audit 100,000 / 10,000", audited[1].times(audited[0]), "about 10")
	b.row("audit, memory", audited[1].memory(), "")
	return nil
}

// timeDecoding decodes into memory that the system has yet to give, as a new process must, and then again into the same.
func timeDecoding(text []byte) (cold, warm cost, err error) {
	decode := func() error { return json.Unmarshal(text, new(topology.Object)) }
	debug.FreeOSMemory()
	if cold, err = timed(decode); err == nil {
		runtime.GC()
		warm, err = timed(decode)
	}
	return cold, warm, err
}

// largeDefinitions has a binding for each queue, and dead letters that keep their keys. One policy in ten needs backtracking.
func largeDefinitions(queues int) map[topology.Section][]topology.Object {
	type object = topology.Object
	file := map[topology.Section][]object{}
	add := func(section topology.Section, entry object) {
		entry["vhost"], file[section] = "/", append(file[section], entry)
	}
	for _, name := range []string{"events", "dead"} {
		add(topology.Exchanges, object{"name": name, "type": "topic", "durable": true})
	}
	add(topology.Bindings, object{"source": "dead", "destination": "team0.0", "destination_type": "queue", "routing_key": "#"})
	for i := range auditedPolicies {
		pattern := fmt.Sprintf(`^team%d\.`, i)
		if i%10 == 0 {
			pattern += `(?!tmp)`
		}
		add(topology.Policies, object{"name": fmt.Sprint("team", i), "pattern": pattern, "priority": i, "definition": object{"max-length": 1000, "dead-letter-exchange": "dead"}})
	}
	for i := range queues {
		name := fmt.Sprintf("team%d.%d", i%auditedPolicies, i)
		add(topology.Queues, object{"name": name, "durable": true, "auto_delete": false, "arguments": object{"x-queue-type": "quorum"}})
		add(topology.Bindings, object{"source": "events", "destination": name, "destination_type": "queue", "routing_key": name + ".*", "arguments": object{}})
	}
	return file
}

// rehearsing takes the file of QG_DEFINITIONS. That it loses messages is no reason not to time it.
func (b *bench) rehearsing(ctx context.Context) error {
	if b.Settings.Definitions == "" {
		return nil
	}
	c, err := b.time(ctx, "rehearse "+b.Settings.Definitions, nil, b.binary, "rehearse", b.Settings.Definitions)
	if failed, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || failed.ExitCode() != int(exit.Broken)) {
		return err
	}
	b.row("rehearse", c.String(), "")
	b.againstBaseline("rehearse", c, "at most 2")
	return nil
}
