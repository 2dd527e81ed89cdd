package engine_test

import (
	"fmt"
	"slices"
)

// duration writes some ticks, in milliseconds or with a unit.
func (r *randomRule) duration(ticks ...int) any {
	n := pick(r.roll, ticks...)
	return pick[any](r.roll, n*tick, fmt.Sprintf("%gs", float64(n*tick)/1000))
}

// addKey gives the rule a key, perhaps of no parts, in place of a context.
func (r *randomRule) addKey(kind string) {
	switch choice := r.roll(8); {
	case kind == "Absence", choice == 7 && !r.keyed:
		return
	case choice == 6:
		r.keys = r.pickKeysAmong(wholeKeys)
	case choice == 5 && !r.lively:
		r.keys = []string{"j", "k"}
	default:
		r.keys = []string{"k"}
	}
	r.fields["key"] = r.keys
	if kind == "Basic" {
		return
	}
	if r.roll.oneIn(4) {
		r.fields["expireAfter"] = r.duration(3, 1, 8)
	}
	if r.roll.oneIn(4) && !r.keyed {
		r.fields["maxKeys"] = pick(r.roll, 2, 1, 3)
	}
}

func (r *randomRule) pickKeysAmong(choices []string) []string {
	name := pick(r.roll, choices...)
	if r.segmentations[name] == nil {
		r.segmentations[name] = r.segmentation(name)
	}
	return []string{name}
}

// addWindow may leave a rule that has a key without one.
func (r *randomRule) addWindow(kind string) {
	shapes := []string{"Tumbling", "Session", "Counted", "Calendar", "Tumbling", "Session", ""}
	if slices.Contains(rollingKinds, kind) {
		shapes = slices.Concat(slices.Repeat([]string{"Rolling"}, 5), shapes)
	}
	shape := pick(r.roll, shapes...)
	if kind == "Absence" || shape == "" && r.keys == nil {
		shape = "Tumbling"
	}
	w := object{"type": shape}
	switch shape {
	case "":
		return
	case "Rolling":
		r.rollingWindow(w)
	case "Tumbling":
		w["duration"], w["offset"] = r.duration(4, 1, 7), r.duration(0, 0, 1, 9)
	case "Counted":
		w["type"], w["count"] = "Tumbling", pick(r.roll, 2, 1, 3)
	case "Session":
		if w["gap"] = r.duration(2, 1, 5); r.roll.oneIn(3) {
			w["duration"] = r.duration(4, 1, 9)
		}
	case "Calendar":
		// Streams start at midnight of a Thursday, the first of a month, in UTC.
		start := pick(r.roll, [2]string{"UTC", "00:00:04"}, [2]string{"Asia/Kolkata", "05:30:02"}, [2]string{"America/New_York", "19:00:03"})
		w["unit"], w["zone"], w["startsAt"] = pick(r.roll, "Day", "Week", "Month"), start[0], start[1]
		if w["unit"] == "Week" {
			w["startsOn"] = pick(r.roll, "Thursday", "Wednesday")
		}
	}
	r.fields["window"] = w
	if shape != "Rolling" && (kind == "Absence" || r.roll.oneIn(2)) {
		r.fields["evaluationPolicy"] = "Deferred"
	}
}

func (r *randomRule) rollingWindow(w object) {
	bounds := r.roll(3)
	if bounds != 1 {
		w["duration"] = r.duration(4, 1, 9)
	}
	if bounds != 0 {
		w["count"] = pick(r.roll, 3, 1, 6)
	}
	w["excludeCurrent"] = r.roll.oneIn(3)
}
