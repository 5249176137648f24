package e2e_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"

	"github.com/quorumgate/quorumgate/internal/topology"
)

type object = topology.Object

// generator makes up definitions for one vhost, from small alphabets, so that things collide.
type generator struct {
	*rand.Rand
	vhost string
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// some takes each key with a chance of one in oneIn, and one of its values.
func (g generator) some(oneIn int, keys []option) object {
	table := object{}
	for _, key := range keys {
		if g.IntN(oneIn) == 0 {
			table[key.name] = pick(g, key.values...)
		}
	}
	return table
}

type option struct {
	name   string
	values []any
}

const hour = 3_600_000

var (
	commonSettings = []option{
		{"max-length", []any{2, 4}}, {"message-ttl", []any{hour, 2 * hour}}, {"expires", []any{hour, 2 * hour}},
		{"overflow", []any{"drop-head", "reject-publish", "reject-publish-dlx"}},
	}
	rareSettings = []option{
		{"delivery-limit", []any{3, 30, -1}}, {"dead-letter-strategy", []any{"at-least-once", "never"}}, {"max-length-bytes", []any{1 << 20, "5"}},
		{"queue-mode", []any{"lazy"}}, {"max-age", []any{"1D"}}, {"max-priority", []any{5}}, {"max-in-memory-length", []any{5}},
		{"queue-leader-locator", []any{"balanced"}}, {"queue-version", []any{1, 2}}, {"max-retries", []any{3}}, {"ha-mode", []any{"all"}},
	}
	queueNames = []string{"orders", "orders.eu", "Orders", "é", "aa", "a b/c", "line\n", "eu.orders", "x", "ab", "日本", "tmp.1"}
	patterns   = []string{
		"", "^orders", "orders$", `^(?!tmp\.)`, "(?i)^ORDERS$", "^..$", "^line$", `^(.)\1$`, `^\w+$`, `(?<=\.)eu`, "^a++b", `\Qa b/\E`, "^[[:upper:]]", "^.{6}$", "*", "(",
	}
)

func (g generator) settingsOf(prefix string) object {
	table := object{}
	for _, part := range []object{g.some(3, commonSettings), g.some(12, rareSettings)} {
		for key, value := range part {
			table[prefix+key] = value
		}
	}
	if g.IntN(2) == 0 {
		table[prefix+"dead-letter-exchange"], table[prefix+"dead-letter-routing-key"] = "", pick(g, sinks...)
	}
	return table
}

// sinks take dead letters. A policy of their own keeps the others off them.
var sinks = []string{"sink-1", "sink-2"}

// settings is queues of all types under rival policies. Some entries are ones that a series refuses.
func (g generator) settings() map[topology.Section][]object {
	shield := object{"pattern": "^sink", "priority": 99, "apply-to": "queues", "definition": object{"max-length": 1000}}
	named := maps.Clone(shield)
	named["name"] = "shield"
	file := map[topology.Section][]object{
		topology.VHosts:     {{"name": g.vhost, "metadata": object{"default_queue_type": pick(g, "classic", "quorum")}}},
		topology.Policies:   {named},
		topology.Parameters: {{"component": "operator_policy", "name": "shield", "value": shield}},
	}
	for _, name := range sinks {
		file[topology.Queues] = append(file[topology.Queues], object{"name": name, "durable": true, "auto_delete": false, "arguments": object{"x-queue-type": "classic"}})
	}
	for _, name := range queueNames {
		arguments := g.settingsOf("x-")
		if kind := pick(g, "", "", "classic", "classic", "quorum", "quorum", "quorum", "stream"); kind != "" {
			arguments["x-queue-type"] = kind
		}
		file[topology.Queues] = append(file[topology.Queues], object{"name": name, "durable": true, "auto_delete": g.IntN(10) == 0, "arguments": arguments})
	}
	for _, priority := range g.Perm(6) {
		file[topology.Policies] = append(file[topology.Policies], object{
			"name": fmt.Sprint("p", priority), "pattern": pick(g, patterns...), "priority": priority, "definition": g.settingsOf(""),
			"apply-to": pick(g, "all", "all", "queues", "queues", "quorum_queues", "classic_queues", "exchanges"),
		})
	}
	for priority := range 2 {
		value := object{"pattern": pick(g, patterns...), "priority": priority, "definition": g.some(2, commonSettings)}
		if g.IntN(4) > 0 {
			value["apply-to"] = "queues"
		}
		file[topology.Parameters] = append(file[topology.Parameters], object{"component": "operator_policy", "name": fmt.Sprint("o", priority), "value": value})
	}
	return file
}

var (
	exchangeNames = []string{"x0", "x1", "x2", "x3", "x4", "x5", "amq.direct", "amq.topic", "amq.match"}
	headerOptions = []option{{"a", []any{"1", 1, 2}}, {"b", []any{true, "x"}}, {"x-c", []any{"x"}}}
)

func (g generator) key(words ...string) string {
	key := make([]string, g.IntN(4))
	for i := range key {
		key[i] = pick(g, words...)
	}
	return strings.Join(key, ".")
}

// routing is exchanges of all types that lead to each other, to alternates, and to a few queues.
func (g generator) routing() map[topology.Section][]object {
	file := map[topology.Section][]object{
		topology.VHosts:   {{"name": g.vhost}},
		topology.Policies: {{"name": "p", "pattern": pick(g, "[135]$", "topic|0"), "definition": object{"alternate-exchange": pick(g, exchangeNames...)}}},
	}
	for _, name := range exchangeNames[:6] {
		file[topology.Exchanges] = append(file[topology.Exchanges], object{
			"name": name, "type": pick(g, "direct", "fanout", "topic", "topic", "headers"), "durable": true, "auto_delete": false,
			"arguments": g.some(3, []option{{"alternate-exchange", []any{"x0", "x1", "amq.topic", "none"}}}),
		})
	}
	queues := []string{"a", "b", "q2", "q3", "q4", "q5"}
	for _, name := range queues {
		file[topology.Queues] = append(file[topology.Queues], object{"name": name, "durable": true, "auto_delete": false})
	}
	for range 36 {
		binding := object{
			"source": pick(g, exchangeNames...), "destination": pick(g, queues...), "destination_type": "queue",
			"routing_key": pick(g, g.key("a", "b", "*", ""), g.key("a", "*")+".#", "#."+g.key("b", "*"), "a.#.b", "#"),
			"arguments":   g.some(2, append([]option{{"x-match", []any{"all", "any", "all-with-x", "any-with-x"}}}, headerOptions...)),
		}
		if g.IntN(4) == 0 {
			binding["destination"], binding["destination_type"] = pick(g, exchangeNames...), "exchange"
		}
		file[topology.Bindings] = append(file[topology.Bindings], binding)
	}
	return file
}

func (g generator) message() (exchange string, _ topology.Message) {
	headers := g.some(2, headerOptions)
	for key, value := range headers {
		if number, isNumber := value.(int); isNumber {
			headers[key] = json.Number(fmt.Sprint(number))
		}
	}
	return pick(g, append(exchangeNames, "")...), topology.Message{Key: g.key("a", "a", "b", "b", "c", ""), Headers: headers}
}
