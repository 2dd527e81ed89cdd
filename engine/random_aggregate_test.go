package engine_test

import "fmt"

// rollingKinds lists those that can work in a Rolling window.
var rollingKinds = []string{"Aggregate"}

func (r *randomRule) aggregate() {
	var variables []object
	var assertions []string
	baseline := "2"
	for _, name := range numbered(pick(r.roll, 1, 2, 3), "V%d") {
		v := r.variable(name)
		variables = append(variables, v)
		switch v["aggregationType"] {
		case "ExponentialMean":
			r.chance = name // which may differ by rounding
			continue
		case "First", "Last":
			r.notes = append(r.notes, name)
			continue
		}
		r.values, r.notes, baseline = append(r.values, name), append(r.notes, name), name
		assertions = append(assertions, name+pick(r.roll, " >= 2", " < 3", " > 4"))
		if v["aggregationType"] == "Count" && r.roll.oneIn(2) {
			r.chance = fmt.Sprintf("CDF(%s, %s)", name, pick(r.roll, "1", "0", "2.5"))
			assertions = append(assertions, r.chance+" < 0.7")
		}
	}
	if r.fields["evaluationPolicy"] != "Deferred" && r.roll.oneIn(2) {
		assertions = append(assertions, "current.x > "+baseline)
		r.values, r.notes = append(r.values, "current.x"), append(r.notes, "current.k", "current.Name")
	}
	r.fields["computedVariables"] = variables
	if len(assertions) > 0 && r.roll.oneIn(2) {
		r.fields["assertion"] = pick(r.roll, assertions...)
	}
	if r.fields["window"] != nil && r.roll.oneIn(2) {
		for _, o := range r.operands {
			delete(o, "consumptionPolicy")
		}
	}
	r.readArrays()
}

func (r *randomRule) variable(name string) object {
	aggregation := pick(r.roll, "Count", "Sum", "Average", "Min", "Max", "Count")
	needsValues := r.roll.oneIn(2)
	if needsValues {
		aggregation = pick(r.roll, "DistinctCount", "StandardDeviation", "Percentile", "First", "Last", "ExponentialMean")
	}
	v := object{"name": name, "aggregationType": aggregation}
	expressions := []string{"@.x", "@.x", "@.x / 10", "@.x * @.j", ""}
	switch aggregation {
	case "Count":
		expressions = []string{"1", "1", "", "0", "2", "Mod(@.j, 3)"}
	case "DistinctCount", "First", "Last":
		expressions = []string{"@.x", "@.k", "@.j", "Concat('a text too long for a row ', @.j)", "@.DetectionTime", "7", ""}
	case "Percentile":
		v["percentile"] = pick(r.roll, 50, 0, 100, 90, 12.5)
	case "ExponentialMean":
		if expressions = []string{"Abs(@.x)", "@.j"}; r.roll.oneIn(2) {
			v["alpha"] = pick(r.roll, 0.5, 0.1, 1)
		} else {
			v["halfLife"] = r.duration(2, 1, 9)
		}
	}
	for i, operand := range r.names {
		if expression := pick(r.roll, expressions...); expression != "" {
			v[operand] = about(operand, expression)
		} else if i == 0 && needsValues {
			v[operand] = about(operand, expressions[0])
		}
	}
	return v
}
