package topology

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxName is the longest name or key that AMQP 0-9-1 can carry.
const maxName = 255

// Target is the cluster that a file is meant for.
type Target struct {
	// Version is a series or a release.
	Version string
	Nodes   int
}

// builder loads files one entry at a time, in a broker's order. What the broker would refuse, it remarks on and leaves out.
type builder struct {
	Model
	rules
	nodes int

	// home is the vhost of the current file's entries that name none.
	home      string
	queues    map[Ref]*Queue
	exchanges map[Ref]*Exchange
	// refused holds what was declared in vain, so that its bindings are not blamed as well.
	refused   map[Remark]bool
	maxQueues map[string]int64
	patience  patience
}

// Build models what a broker makes of the files.
func Build(files []File, target Target) *Model {
	b := &builder{
		Model: Model{LeftOut: map[string]int{}, vhosts: map[string]QueueType{"/": Classic}}, rules: rulesOf(series(target.Version)), nodes: target.Nodes,
		queues: map[Ref]*Queue{}, exchanges: map[Ref]*Exchange{},
		refused: map[Remark]bool{}, maxQueues: map[string]int64{},
	}
	load := map[Section]func(Object){
		users: b.checkUser, VHosts: b.addVHost, Exchanges: b.addExchange, Policies: b.addPolicy, Parameters: b.addParameter,
		Queues: b.addQueue, Bindings: b.addBinding,
	}
	for _, file := range files {
		b.enter(file)
		for _, section := range sections {
			for _, item := range file.lists[section] {
				if add := load[section]; add != nil {
					add(item)
				} else {
					b.LeftOut[strings.ReplaceAll(string(section), "_", " ")]++
				}
			}
		}
	}
	b.applyPolicies()
	b.checkQueueLimits()
	return &b.Model
}

func (b *builder) remark(trouble Trouble, of Kind, ref Ref, format string, args ...any) {
	// A name past any real one must not make a line of the history too long.
	ref.Name, ref.VHost = clip(ref.Name), clip(ref.VHost)
	b.Remarks = append(b.Remarks, Remark{ref, of, trouble, clipTo(fmt.Sprintf(format, args...), 4*maxName)})
}

func (b *builder) refuse(of Kind, ref Ref, reason error) {
	b.refused[Remark{Ref: ref, Of: of}] = true
	b.remark(Refused, of, ref, "%s", reason)
}

func clip(name string) string { return clipTo(name, maxName) }

func clipTo(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}

// enter takes note of the vhost that an export of a single one describes.
func (b *builder) enter(file File) {
	named, unnamed := vhostsOf(file, Queues, Exchanges, Bindings)
	ofPolicies, _ := vhostsOf(file, Policies, Parameters)
	b.home = cmp.Or(textOf(file.top, "original_vhost_name"), "/")
	if len(named) == 0 && unnamed && len(ofPolicies) == 1 { // old series leave the name on those alone
		b.home, named, ofPolicies = ofPolicies[0], nil, nil
	}
	if _, described := file.top["metadata"].(Object); described || b.home != "/" {
		b.addVHost(Object{"name": b.home, "metadata": file.top["metadata"]})
	}
	_, policyUnnamed := vhostsOf(file, Policies)
	if len(named)+len(ofPolicies) > 0 && (unnamed || policyUnnamed) {
		b.remark(Assumed, OfVHost, Ref{Name: b.home}, "some entries name no vhost, and were taken to be in this one; an import of the whole file would skip or refuse them")
	}
}

// vhostsOf lists the vhosts that entries name, and says whether any names none.
func vhostsOf(file File, sections ...Section) (named []string, unnamed bool) {
	seen := map[string]bool{}
	for _, section := range sections {
		for _, item := range file.lists[section] {
			seen[textOf(item, "vhost")] = true
		}
	}
	unnamed = seen[""]
	delete(seen, "")
	return slices.Collect(maps.Keys(seen)), unnamed
}

func textOf(item Object, key string) string {
	value, _ := item[key].(string)
	return value
}

// refOf returns the vhost and the name under key, with an error if they will not do.
func (b *builder) refOf(item Object, key string) (Ref, error) {
	ref := Ref{cmp.Or(textOf(item, "vhost"), b.home), textOf(item, key)}
	if _, isText := item[key].(string); !isText {
		return Ref{ref.VHost, "(unnamed)"}, fmt.Errorf("%q is missing, or no string", key)
	}
	if _, isText := item["vhost"].(string); !isText && item["vhost"] != nil {
		return ref, errors.New(`"vhost" is no string`)
	}
	if len(ref.Name) > maxName || len(ref.VHost) > maxName {
		return ref, fmt.Errorf("a name is longer than the %d bytes that a client can send", maxName)
	}
	if _, known := b.vhosts[ref.VHost]; !known {
		b.vhosts[ref.VHost] = Classic
		b.remark(Assumed, OfVHost, Ref{Name: ref.VHost}, "the file uses this vhost before it declares it, so the import fails unless it exists already")
	}
	return ref, nil
}

// tableOf reads arguments, which old exports write as [] if there are none.
func tableOf(item Object, key string) (Object, error) {
	value, given := item[key]
	if list, isList := value.([]any); !given || isList && len(list) == 0 {
		return nil, nil
	}
	table, isObject := value.(Object)
	if !isObject {
		return nil, fmt.Errorf("%q is no object", key)
	}
	for _, name := range sortedKeys(table) {
		if table[name] == nil {
			return nil, fmt.Errorf("%s is null", name)
		}
	}
	return table, nil
}

func sortedKeys(table Object) []string {
	if len(table) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(table))
}

// vet is an error if the check refuses the value. It is for settings that the broker knows, whose values are no secrets.
func (c check) vet(name string, value any) error {
	if c.accepts(value) {
		return nil
	}
	if value == nil {
		return fmt.Errorf("%s is missing, and must be %s", name, c.wants)
	}
	written, _ := json.Marshal(value) // it came from JSON
	return fmt.Errorf("%s is %.60s, and must be %s", name, written, c.wants)
}

// checkUser names a user by its place alone, so that nothing of it is recorded.
func (b *builder) checkUser(item Object) {
	b.LeftOut["users"]++
	limits, _ := item["limits"].(Object)
	for _, name := range []string{"max-connections", "max-channels"} {
		if value, given := limits[name]; given && integer(value) == nil {
			b.refuse(OfUser, Ref{Name: fmt.Sprint("number ", b.LeftOut["users"])}, fmt.Errorf("its limit %s is no whole number", name))
		}
	}
}

func (b *builder) addVHost(item Object) {
	name, named := item["name"].(string)
	ref := Ref{Name: name}
	if !named {
		b.refuse(OfVHost, Ref{Name: "(unnamed)"}, errors.New(`"name" is missing, or no string`))
		return
	}
	metadata, _ := item["metadata"].(Object)
	kind, beside := QueueType(textOf(metadata, "default_queue_type")), QueueType(textOf(item, "default_queue_type"))
	switch {
	case kind == "" && (beside == Quorum || beside == Stream):
		b.remark(Ignored, OfVHost, ref, `default_queue_type counts only inside "metadata"`)
	case kind == "" || kind == "undefined":
	case !slices.Contains(declarable, kind):
		b.refuse(OfVHost, ref, fmt.Errorf("its default_queue_type %.60q is no type of queue", kind))
	case !b.hasVHostDefault && kind != Classic:
		b.remark(Ignored, OfVHost, ref, "before 3.11, an import does not give queues their vhost's default_queue_type")
	default:
		b.vhosts[name] = kind
	}
	b.vhosts[name] = cmp.Or(b.vhosts[name], Classic)
}

// addParameter takes operator policies and limits. The rest is shovels, federation links and the like.
func (b *builder) addParameter(item Object) {
	value, _ := item["value"].(Object)
	switch component := textOf(item, "component"); component {
	case "operator_policy":
		b.declarePolicy(item, value, true)
	case "vhost-limits":
		if most := integer(value["max-queues"]); most != nil && *most >= 0 {
			b.maxQueues[cmp.Or(textOf(item, "vhost"), b.home)] = *most
		}
		b.LeftOut["vhost limits"]++
	case "shovel":
		b.LeftOut["shovels"]++
	case "federation-upstream", "federation-upstream-set":
		b.LeftOut["federation upstreams"]++
	default:
		b.LeftOut["other parameters"]++
	}
}

func (b *builder) checkQueueLimits() {
	counts := map[string]int64{}
	for _, q := range b.Queues {
		counts[q.VHost]++
	}
	for _, vhost := range slices.Sorted(maps.Keys(b.maxQueues)) {
		if counts[vhost] > b.maxQueues[vhost] {
			b.refuse(OfVHost, Ref{Name: vhost}, fmt.Errorf("it has %d queues, and its max-queues is %d", counts[vhost], b.maxQueues[vhost]))
		}
	}
}
