package engine_test

import "fmt"

// rollingKinds lists those that can work in a Rolling window.
var rollingKinds []string

func (r *randomRule) aggregate() {
	var variables []object
	var assertions []string
	for _, name := range numbered(pick(r.roll, 1, 2, 3), "V%d") {
		aggregation := pick(r.roll, "Count", "Sum", "Average", "Min", "Max", "Count")
		expressions := []string{"@.x", "@.x", "@.x / 10", "@.x * @.j", ""}
		if aggregation == "Count" {
			expressions = []string{"1", "1", "", "0", "2", "Mod(@.j, 3)"}
		}
		v := object{"name": name, "aggregationType": aggregation}
		for _, operand := range r.names {
			if expression := pick(r.roll, expressions...); expression != "" {
				v[operand] = about(operand, expression)
			}
		}
		variables = append(variables, v)
		r.values, r.notes = append(r.values, name), append(r.notes, name)
		assertions = append(assertions, name+pick(r.roll, " >= 2", " < 3", " > 4"))
		if aggregation == "Count" && r.roll.oneIn(2) {
			r.chance = fmt.Sprintf("CDF(%s, %s)", name, pick(r.roll, "1", "0", "2.5"))
			assertions = append(assertions, r.chance+" < 0.7")
		}
	}
	r.fields["computedVariables"] = variables
	if r.roll.oneIn(2) {
		r.fields["assertion"] = pick(r.roll, assertions...)
	}
	r.readArrays()
}
