package engine_test

import (
	"fmt"
	"slices"
	"strings"
)

// randomSteps is a pattern in the making.
type randomSteps struct {
	*randomRule
	steps []object
	// singles and repeated name what the steps so far take, and whole has the names of whole steps.
	singles, repeated, whole []string
	// numbers are the variables so far.
	numbers   []string
	variables []object
}

var contiguities = []string{"Next", "Strict", "Any"}

func (r *randomRule) pattern() {
	p := &randomSteps{randomRule: r}
	for _, o := range r.operands {
		delete(o, "consumptionPolicy")
	}
	timed := !r.roll.oneIn(6)
	if timed {
		r.fields["within"] = r.duration(4, 2, 7, 1)
	}
	count := pick(r.roll, 2, 3, 2, 1, 4)
	for i := range count {
		// Without a time bound, the last step is a plain one.
		if plain := !timed && i == count-1; i > 0 && !plain && r.roll.oneIn(4) {
			p.addNot()
		} else {
			p.addStep(fmt.Sprint("s", i), plain)
		}
	}
	r.fields["steps"], r.fields["computedVariables"] = p.steps, p.variables
	r.fields["maxPartialMatches"] = 1_000_000 // the interpreter has no limits
	if r.roll.oneIn(2) {
		r.fields["contiguity"] = pick(r.roll, contiguities...)
	}
	if r.roll.oneIn(5) {
		r.fields["unless"] = []object{p.test(object{}, "event", "", false)}
	}
	if resume := pick(r.roll, "", "Everywhere", "PastFirst", "AtFirstOf", "AtLastOf", "PastLast"); resume != "" {
		if r.fields["resume"] = resume; strings.HasPrefix(resume, "At") {
			r.fields["resumeAt"] = pick(r.roll, p.whole...)
		}
	}
	p.offerNames()
}

func (p *randomSteps) addNot() {
	step := p.test(object{}, "not", "", false)
	if p.roll.oneIn(3) {
		step["contiguity"] = pick(p.roll, "Strict", "Strict", "Any")
	}
	p.steps = append(p.steps, step)
}

func (p *randomSteps) addStep(name string, plain bool) {
	step, names := object{"name": name}, []string{name}
	repeats := !plain && p.roll.oneIn(2)
	if repeats {
		step["times"] = pick[any](p.roll, "1+", 2, "2+", "0+", "1-3", "0-2", "2-3")
	}
	if !plain && p.roll.oneIn(6) {
		step["optional"] = true
	}
	if (repeats || step["optional"] != nil) && p.roll.oneIn(3) {
		step["greedy"] = true
	}
	if p.roll.oneIn(3) {
		step["contiguity"] = pick(p.roll, contiguities...)
	}
	if repeats && p.roll.oneIn(3) {
		step["repeatContiguity"] = pick(p.roll, contiguities...)
	}
	if repeats && p.roll.oneIn(2) {
		p.addVariable(name)
	}
	if repeats && p.roll.oneIn(4) {
		step["until"] = p.test(object{}, "event", "", true)
	}
	if p.roll.oneIn(5) {
		names = []string{name + "a", name + "b"}
		step["anyOf"] = []object{p.test(object{"name": names[0]}, "event", names[0], repeats), p.test(object{"name": names[1]}, "event", name, repeats)}
	} else {
		p.test(step, "event", name, repeats)
	}
	if p.steps, p.whole = append(p.steps, step), append(p.whole, name); repeats {
		p.repeated = append(p.repeated, names...)
	} else {
		p.singles = slices.Compact(slices.Concat(p.singles, names, []string{name}))
	}
	if p.roll.oneIn(8) {
		p.addVariable(names[0])
	}
}

func (p *randomSteps) addVariable(step string) {
	name := fmt.Sprint("V", len(p.variables))
	v := (&randomRule{randomNetwork: p.randomNetwork, names: []string{step}}).variable(name)
	switch v["aggregationType"] {
	case "ExponentialMean":
		p.chance = name // which may differ by rounding
	case "First", "Last":
		p.notes = append(p.notes, name)
	default:
		if v[step] == nil && v["aggregationType"] != "Count" {
			v[step] = step + ".x"
		}
		p.numbers = append(p.numbers, name)
	}
	p.variables = append(p.variables, v)
}

// test gives an object an operand under some field, and perhaps a condition, which may call the event by a name of its own.
func (p *randomSteps) test(o object, field, own string, repeats bool) object {
	operand := pick(p.roll, p.names...)
	o[field] = operand
	if own == "" || p.roll.oneIn(3) {
		own = operand
	}
	conditions := []string{"", "", "@.x > 1", "@.x <= 3", "@.j = 1"}
	if field == "not" || o["name"] == nil {
		conditions = []string{"@.x > 3", "@.x = 1", "@.x > 2", ""}
	}
	if (len(p.steps) > 0 || repeats) && p.roll.oneIn(3) || len(p.repeated) > 0 && p.roll.oneIn(3) {
		conditions = []string{"IsNull(previous.x) or @.x > previous.x", "IsNull(first.x) or @.x != first.x"}
		for _, name := range p.singles {
			conditions = append(conditions, "@.x >= "+name+".x")
		}
		for _, name := range p.repeated {
			conditions = append(conditions, "ArraySum("+name+".x) > @.x", "ArraySize("+name+".x) < @.x", "Mod(ArraySize("+name+".x), 2) = 1 and @.x > 2")
		}
		for _, name := range p.numbers {
			conditions = append(conditions, "not ("+name+" > @.x + 1)", "not ("+name+" < 2)")
		}
	}
	if condition := pick(p.roll, conditions...); condition != "" {
		o["condition"] = about(own, condition)
	}
	return o
}

// offerNames makes every event of a match show in the note.
func (p *randomSteps) offerNames() {
	p.values, p.names = slices.Concat(p.numbers, []string{"last.x", "first.x"}), []string{"first", "last"}
	p.notes = append(p.notes, p.numbers...)
	for _, name := range slices.Concat(p.singles, p.repeated) {
		p.notes = append(p.notes, name+".x", name+pick(p.roll, ".DetectionTime", ".Name", ".k"))
	}
	for _, key := range p.keys {
		p.notes = append(p.notes, "context."+key)
	}
}

// timeouts may give a pattern that has a time bound an event for them.
func (r *randomRule) timeouts(typ string) []object {
	if r.fields["within"] == nil || r.roll.oneIn(2) {
		return nil
	}
	if r.roll.oneIn(3) {
		r.fields["timeouts"] = "Every"
	}
	d := r.derivation(typ)
	d["on"] = "Timeout"
	return []object{d}
}
