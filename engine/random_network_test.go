package engine_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Random times are nearly all multiples of tick from epoch, so that many tie.
const (
	epoch = 1767225600000
	tick  = 500
)

// dice gives a number from 0 up to n. Failing cases shrink towards 0, so the
// plainest choice comes first everywhere.
type dice func(n int) int

func (d dice) oneIn(n int) bool { return d(n) == n-1 }

func pick[T any](d dice, choices ...T) T { return choices[d(len(choices))] }

// some picks n of the choices, or all if there are fewer, in any order.
func some[T any](d dice, n int, choices ...T) []T {
	choices = slices.Clone(choices)
	var picked []T
	for len(picked) < n && len(choices) > 0 {
		i := d(len(choices))
		picked = append(picked, choices[i])
		choices = slices.Delete(choices, i, i+1)
	}
	return picked
}

type object = map[string]any

func named(names []string) []object {
	list := []object{}
	for _, name := range names {
		list = append(list, object{"name": name})
	}
	return list
}

var inputTypes = []string{"A", "B", "C"}

// randomNetwork is a network's source with what its generator knows of it. Every
// type has the keys k and j, a value x, and ttl, which counts down round a loop.
type randomNetwork struct {
	roll dice
	// keyed networks give every event a whole key, and open windows by events alone.
	keyed bool
	// loops lets a rule read what it and later rules derive.
	loops bool
	// lively networks have easy contexts and rules that feed each other, so that much
	// is derived at one instant and its order is put to the test.
	lively bool
	// crowded networks have many rules, whose conditions mostly ask for certain values.
	crowded  bool
	lateness int64
	// types lists the inputs, then D0, D1 and so on, which rule 0, 1 and so on derives.
	types []string

	rules, temporals, composites []object
	segmentations                map[string]object
	source                       []byte
}

// newRandomNetwork makes one that is keyed and lively if busy is set, and any at all otherwise.
func newRandomNetwork(roll dice, busy, crowded bool) *randomNetwork {
	n := &randomNetwork{roll: roll, loops: roll.oneIn(2) && !crowded, crowded: crowded, segmentations: map[string]object{}}
	n.keyed, n.lively = busy || roll.oneIn(2), busy || roll.oneIn(2)
	n.lateness = pick[int64](roll, 0, 0, 0, tick, 4*tick)
	count := pick(roll, 1, 2, 3, 4, 5)
	if n.lively {
		count = max(count, 2)
	}
	if crowded {
		count += 7
	}
	n.types = slices.Concat(inputTypes, numbered(count, "D%d"))
	for i := range count {
		n.rules = append(n.rules, n.rule(i))
	}
	var events, segmentations []object
	for _, name := range n.types {
		events = append(events, n.eventType(name))
	}
	for _, name := range slices.Concat(wholeKeys, partialKeys) {
		if s, used := n.segmentations[name]; used {
			segmentations = append(segmentations, s)
		}
	}
	n.source = fmt.Appendf(nil, `{"epn":{"name":"Random","time":{"lateness":%d,"late":%q},`+
		"\n\"events\":%s,\n\"epas\":%s,\n\"contexts\":{\"temporal\":%s,\n\"segmentation\":%s,\n\"composite\":%s}}}",
		n.lateness, pick(roll, "process", "reject"), jsonLines(events), jsonLines(some(roll, count, n.rules...)),
		jsonLines(n.temporals), jsonLines(segmentations), jsonLines(n.composites))
	return n
}

// jsonLines writes a list with an item on each line, for whoever reads a failure.
func jsonLines(items []object) string {
	lines := make([]string, len(items))
	for i, item := range items {
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(item); err != nil {
			panic(err)
		}
		lines[i] = "\n " + strings.TrimSpace(line.String())
	}
	return "[" + strings.Join(lines, ",") + "]"
}

// eventType varies the order of slots, the defaults, and the type of j, so that a
// key does not always keep its text when it is copied.
func (n *randomNetwork) eventType(name string) object {
	k := object{"name": "k", "type": "String"}
	j := object{"name": "j", "type": "Integer"}
	x := object{"name": "x", "type": "Double"}
	switch n.roll(12) {
	case 7:
		k["defaultValue"] = "'1'"
	case 8:
		j["defaultValue"] = "1"
	case 9:
		x["defaultValue"] = "2.5"
	case 10:
		j["type"] = "Double"
	case 11:
		j["type"] = "String"
	}
	attributes := []object{k, j, x, {"name": "ttl", "type": "Integer"}}
	if !slices.Contains(inputTypes, name) {
		attributes = append(attributes, object{"name": "note", "type": "String"},
			object{"name": "xs", "type": "Double", "dimension": 1}, object{"name": "p", "type": "Double"})
	}
	turn := n.roll(3)
	return object{"name": name, "attributes": slices.Concat(attributes[turn:], attributes[:turn]), "internal": turn == 2 && k["defaultValue"] != nil}
}

// Segmentations list every type, or only some.
var (
	wholeKeys   = []string{"ByK", "ByJ", "Mixed"}
	partialKeys = []string{"SomeK", "SomeJ"}
)

// pickKeys picks some segmentations, other than those taken, and declares them.
func (n *randomNetwork) pickKeys(count int, taken ...string) []string {
	choices := slices.Concat([]string{"ByK", "ByK"}, wholeKeys)
	if !n.keyed {
		choices = slices.Concat(choices, partialKeys, partialKeys)
	}
	if n.lively && !n.roll.oneIn(4) {
		choices = choices[:1]
	}
	var names []string
	for range count {
		name := pick(n.roll, choices...)
		if slices.Contains(names, name) || slices.Contains(taken, name) && !n.roll.oneIn(3) {
			continue
		}
		if n.segmentations[name] == nil {
			n.segmentations[name] = n.segmentation(name)
		}
		names = append(names, name)
	}
	return names
}

func (n *randomNetwork) segmentation(name string) object {
	var participants []object
	for _, typ := range n.types {
		if slices.Contains(partialKeys, name) && len(participants) > 0 && n.roll.oneIn(2) {
			continue
		}
		expression := "@." + strings.ToLower(name[len(name)-1:])
		if name == "Mixed" {
			expression = pick(n.roll, "@.k", "@.j", "Mod(@.j, 2)", "Mod(@.DetectionTime / 1000, 2)")
		}
		participants = append(participants, object{"name": typ, "expression": about(typ, expression)})
	}
	return object{"name": name, "participantEvents": participants}
}

// about puts a name in place of each @.
func about(name, expression string) string { return strings.ReplaceAll(expression, "@", name) }

func (n *randomNetwork) condition(name string) string {
	if n.crowded && !n.roll.oneIn(25) {
		return about(name, n.demand())
	}
	return about(name, pick(n.roll, "@.x > 1", "@.x <= 3", "@.k != '1'", "Mod(@.x, @.j - 1) = 0",
		"not IsNull(@.x)", "@.OccurrenceTime = @.DetectionTime"))
}

// context declares a context whose events are of the given types, and returns its
// name and its segmentations. The first type is an input.
func (n *randomNetwork) context(types []string) (name string, keys []string) {
	switch n.roll(8) {
	case 0:
		return "Always", nil
	case 1:
		if !n.keyed {
			return n.temporal(types, n.roll.oneIn(3)), nil
		}
	}
	count := pick(n.roll, 1, 1, 1, 2, 2, 3)
	if n.lively && !n.roll.oneIn(4) {
		count = 1
	}
	slides := n.roll(4*count) - 3*count
	var temporals []string
	for i := range count {
		temporals = append(temporals, n.temporal(types, i == slides))
	}
	if !n.keyed && count < 3 && n.roll.oneIn(8) {
		temporals = slices.Insert(temporals, n.roll(count+1), "Always")
	}
	if n.keyed || !n.roll.oneIn(5) {
		keys = n.pickKeys(pick(n.roll, 1, 2))
	}
	name = fmt.Sprint("Composite", len(n.composites))
	n.composites = append(n.composites,
		object{"name": name, "temporalContexts": named(temporals), "segmentationContexts": named(keys)})
	return name, keys
}

func (n *randomNetwork) temporal(types []string, slides bool) string {
	var initiators, terminators []object
	for range pick(n.roll, 1, 1, 1, 2, 3) {
		initiators = append(initiators, n.initiator(types))
	}
	if n.lively && n.roll.oneIn(2) {
		initiators = append(initiators, n.initiator(types[:1]))
	}
	t := object{"name": fmt.Sprint("Temporal", len(n.temporals)), "type": "TemporalInterval"}
	if !n.keyed && n.roll.oneIn(4) {
		t["atStartup"] = true
		initiators = initiators[n.roll(2):]
	}
	for range pick(n.roll, 1, 1, 2, 2, 3, 0) {
		terminators = append(terminators, n.terminator(types, initiators))
	}
	if slides {
		t["type"], t["duration"], t["slidingPeriod"] = "SlidingTimeWindow", n.duration(), n.duration()
	}
	t["initiators"], t["terminators"] = initiators, terminators
	n.temporals = append(n.temporals, t)
	return t["name"].(string)
}

func (n *randomNetwork) duration() int { return tick * pick(n.roll, 2, 4, 1, 3, 6, 10) }

func (n *randomNetwork) timeStamp() string {
	return time.UnixMilli(int64(epoch + 1000*pick(n.roll, 2, 4, 1, 0, -3, -1, 6, 10))).UTC().Format("02/01/2006-15:04:05")
}

func (n *randomNetwork) initiator(types []string) object {
	o := object{"initiatorPolicy": pick(n.roll, "Ignore", "Add")}
	if !n.keyed && n.roll.oneIn(4) {
		o["initiatorType"], o["timeStamp"] = "AbsoluteTime", n.timeStamp()
		if n.roll.oneIn(2) {
			o["repeatingInterval"] = n.duration()
		}
		return o
	}
	name := pick(n.roll, types...)
	o["initiatorType"], o["name"] = "Event", name
	if n.roll.oneIn(4) || n.crowded {
		o["condition"] = n.condition(name)
	}
	return o
}

func (n *randomNetwork) terminator(types []string, initiators []object) object {
	o := object{"terminationType": pick(n.roll, "Terminate", "Terminate", "Terminate", "Discard")}
	kind := pick(n.roll, "RelativeTime", "Event", "RelativeTime", "Event", "AbsoluteTime")
	if kind == "RelativeTime" || kind == "AbsoluteTime" && n.keyed {
		o["terminatorType"], o["relativeTime"] = "RelativeTime", n.duration()
		if !n.loops && n.roll.oneIn(6) {
			o["relativeTime"] = 0
		}
		return o
	}
	o["terminatorType"], o["terminatorPolicy"] = kind, pick(n.roll, "First", "Last", "Each")
	if kind == "AbsoluteTime" {
		o["timeStamp"] = n.timeStamp()
		return o
	}
	name := pick(n.roll, types...)
	o["name"] = name
	if opener := soleOpener(initiators); opener != "" && opener != name && n.roll.oneIn(2) {
		o["condition"] = fmt.Sprintf(pick(n.roll, "%s.x >= %s.x", "%s.k = %s.k", "%s.DetectionTime > %s.DetectionTime"), name, opener)
	} else if n.roll.oneIn(3) || n.crowded {
		o["condition"] = n.condition(name)
	}
	return o
}

// soleOpener returns the type that a terminator's condition may read, if any.
func soleOpener(initiators []object) string {
	if len(initiators) != 1 || initiators[0]["initiatorPolicy"] != "Ignore" {
		return ""
	}
	name, _ := initiators[0]["name"].(string)
	return name
}
