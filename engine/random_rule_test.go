package engine_test

import (
	"fmt"
	"slices"
	"strings"
)

// randomRule is a rule in the making.
type randomRule struct {
	*randomNetwork
	fields   object
	operands []object
	// names has what expressions call each operand.
	names []string
	// keys lists the segmentations that context.* may read.
	keys []string
	// arrays is set when Operand.attr is an array.
	arrays bool
	// values are numeric expressions for derived events, and notes are any at all.
	values, notes []string
	// chance is an expression with CDF, or empty.
	chance string
}

func (n *randomNetwork) rule(index int) object {
	kind := pick(n.roll, "Basic", "Aggregate", "Sequence", "All", "Trend", "Absence", "Aggregate", "Sequence", "Trend", "All", "Pattern")
	r := &randomRule{randomNetwork: n, fields: object{"name": fmt.Sprint("Rule", index), "epaType": kind}}
	own := len(inputTypes) + index
	readable := slices.Concat(inputTypes, n.types[len(inputTypes):own])
	if n.loops {
		readable = slices.Concat(n.types, n.types[own:own+1])
	}
	// An input type among the few that the rule reads keeps most rules busy.
	types := append(some(n.roll, 1, inputTypes...), some(n.roll, pick(n.roll, 1, 2), readable...)...)
	if feeders := readable[len(inputTypes):]; n.lively && len(feeders) > 0 {
		types = []string{types[0], pick(n.roll, feeders...)}
	}

	// An Absence rule needs a context unless it has no key.
	if contextFree := kind == "Pattern" || n.roll.oneIn(3) && (kind != "Absence" || !n.keyed); !contextFree {
		r.fields["context"], r.keys = n.context(types)
	} else if r.addKey(kind); kind != "Basic" && kind != "Pattern" {
		r.addWindow(kind)
	}
	if n.roll.oneIn(6) {
		r.fields["suppress"] = r.duration(2, 1, 7)
	}
	r.addOperands(kind, types)
	if kind == "Basic" {
		r.keys = nil
	} else if kind != "Pattern" {
		r.addPolicies(kind)
	}
	switch kind {
	case "Basic":
		r.readEvents()
	case "All", "Sequence":
		r.join()
	case "Aggregate":
		r.aggregate()
	case "Trend":
		r.trend()
	case "Pattern":
		r.pattern()
	case "Absence":
		r.names = nil
	}
	derived := []object{r.derivation(n.types[own])}
	if n.roll.oneIn(4) {
		derived = append(derived, r.derivation(pick(n.roll, n.types[own:]...)))
	}
	if kind == "Pattern" {
		derived = append(derived, r.timeouts(n.types[own])...)
	}
	r.fields["inputEvents"], r.fields["derivedEvents"] = r.operands, derived
	return r.fields
}

func (r *randomRule) addOperands(kind string, types []string) {
	count := pick(r.roll, 1, 1, 2, 3)
	if kind == "All" || kind == "Sequence" {
		count = pick(r.roll, 2, 2, 3, 1)
	}
	var chosen []string
	for range count {
		chosen = append(chosen, pick(r.roll, types...))
	}
	if r.lively && r.loops && count > 1 {
		chosen[0] = types[0] // an input sets the loop going
	}
	for i, name := range chosen {
		o := object{"name": name, "consumptionPolicy": pick(r.roll, "Consume", "Reuse")}
		if slices.Contains(chosen[:i], name) || slices.Contains(chosen[i+1:], name) || r.roll.oneIn(4) {
			name = fmt.Sprint("op", i)
			o["alias"] = name
		}
		var filters []string
		if r.loops && !slices.Contains(inputTypes, chosen[i]) {
			filters = append(filters, name+".ttl > 0")
		}
		if r.roll.oneIn(3) || r.crowded {
			filters = append(filters, "("+r.condition(name)+")")
		}
		if len(filters) > 0 {
			o["filterExpression"] = strings.Join(filters, " and ")
		}
		r.operands, r.names = append(r.operands, o), append(r.names, name)
	}
}

func (r *randomRule) addPolicies(kind string) {
	always := r.fields["context"] == "Always"
	if r.fields["context"] != nil {
		if (kind == "Absence" || !always) && r.roll.oneIn(2) || kind == "Absence" && !r.roll.oneIn(8) {
			r.fields["evaluationPolicy"] = "Deferred"
		}
		if kind != "Absence" && (r.roll.oneIn(3) || always && (r.keyed || r.roll.oneIn(2))) {
			internal := r.pickKeys(pick(r.roll, 1, 2), r.keys...)
			r.fields["internalSegmentation"], r.keys = named(internal), slices.Concat(r.keys, internal)
		}
	}
	r.fields["cardinalityPolicy"] = pick(r.roll, "Unrestricted", "Unrestricted", "Single")
	r.values = append(r.values, "context.windowSize / 500")
	r.notes = append(r.notes, "context.windowSize", "context.windowStart")
	for _, key := range r.keys {
		r.notes = append(r.notes, "context."+key)
	}
}

func (r *randomRule) readEvents() {
	for _, name := range r.names {
		r.values = append(r.values, name+".x", about(name, "@.x + @.j"))
		r.notes = append(r.notes, name+".x", name+pick(r.roll, ".k", ".OccurrenceTime", ".DetectionTime", ".Name"))
	}
}

func (r *randomRule) join() {
	for _, o := range r.operands {
		o["instanceSelectionPolicy"] = pick(r.roll, "First", "Last", "Override", "Every")
	}
	if r.roll.oneIn(2) {
		format := pick(r.roll, "%s.x <= %s.x", "%s.x != %s.x", "%s.j = %s.j", "%s.DetectionTime < %s.DetectionTime")
		r.fields["assertion"] = fmt.Sprintf(format, pick(r.roll, r.names...), r.names[len(r.names)-1])
	}
	r.readEvents()
}

func (r *randomRule) readArrays() {
	r.arrays = true
	for _, name := range r.names {
		if r.roll.oneIn(2) {
			r.values = append(r.values, about(name, pick(r.roll, "ArraySize(@.x)", "ArrayGet(@.x, 0)")))
			r.notes = append(r.notes, name+pick(r.roll, ".x", ".k", ".OccurrenceTime"))
		}
	}
}

func (r *randomRule) trend() {
	for i, o := range r.operands {
		o["expression"] = about(r.names[i], pick(r.roll, "@.x", "@.x", "@.j", "@.x - 2"))
	}
	r.fields["trendRelation"] = pick(r.roll, "Increase", "Decrease", "Stable")
	r.fields["trendN"] = pick(r.roll, 2, 1, 3)
	if r.roll.oneIn(3) {
		r.fields["trendRatio"] = pick(r.roll, 1.5, 0.5)
	}
	r.values, r.notes = append(r.values, "trend.count"), append(r.notes, "trend.count")
	if r.roll.oneIn(2) {
		r.notes = append(r.notes, pick(r.roll, "ToArray(trend.participants, 'x')", "ArraySize(trend.participants)",
			"GetAttribute(ArrayGet(trend.participants, 0), 'Name')",
			"GetAttribute(ArrayGet(trend.participants, 1), if trend.count > 2 then 'k' else 'j' endif)"))
	}
	r.readArrays()
}

func (r *randomRule) derivation(typ string) object {
	e := object{"k": r.key("k", "ByK"), "j": r.key("j", "ByJ"), "x": pick(r.roll, r.values...), "ttl": r.ttl()}
	if !r.roll.oneIn(4) {
		e["note"] = "Concat(" + strings.Join(r.notes, ", ' ', ") + ")"
	}
	if r.chance != "" {
		e["p"] = r.chance
	}
	switch r.roll(12) {
	case 7:
		e["Certainty"] = "0.5"
	case 8:
		e["OccurrenceTime"] = r.attribute("OccurrenceTime")
	case 9:
		e["OccurrenceTime"] = pick(r.roll, "null", fmt.Sprint(epoch+60_000))
	case 10:
		delete(e, pick(r.roll, "k", "j", "x"))
	case 11:
		if r.arrays {
			e["xs"] = r.names[0] + ".x"
		}
	}
	d := object{"name": typ, "expressions": e}
	if r.roll.oneIn(5) {
		d["condition"] = pick(r.roll, r.values...) + pick(r.roll, " > 1", " < 3")
	}
	return d
}

// attribute reads one event of the match, or gives 1 if a match need have none.
func (r *randomRule) attribute(name string) string {
	switch {
	case len(r.names) == 0 || r.arrays && !r.roll.oneIn(3):
		return "1"
	case r.arrays:
		return fmt.Sprintf("ArrayGet(%s.%s, 0)", pick(r.roll, r.names...), name)
	}
	return pick(r.roll, r.names...) + "." + name
}

// key gives a key attribute a value that mostly keeps the key.
func (r *randomRule) key(attribute, segmentation string) string {
	choice := r.roll(10)
	if r.lively && !r.roll.oneIn(3) {
		choice = 0
	}
	switch {
	case choice == 9:
		return r.attribute(pick(r.roll, "j", "k"))
	case choice == 8 && len(r.keys) > 0:
		return "context." + pick(r.roll, r.keys...)
	case choice == 7:
		return "Mod(" + r.attribute(attribute) + " + 1, 3)"
	case slices.Contains(r.keys, attribute) && (choice < 4 || r.arrays || len(r.names) == 0):
		return "context." + attribute
	case slices.Contains(r.keys, segmentation) && (choice < 4 || r.arrays || len(r.names) == 0):
		return "context." + segmentation
	}
	return r.attribute(attribute)
}

func (r *randomRule) ttl() string {
	if len(r.names) == 0 || r.arrays {
		return pick(r.roll, "0", "1", "1", "2 - "+r.values[len(r.values)-1]+" / 2")
	}
	return "Min(9, " + strings.Join(r.names, ".ttl, ") + ".ttl) - 1"
}
