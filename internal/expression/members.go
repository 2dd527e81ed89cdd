package expression

import (
	"iter"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// member is a value as membership sees it: numbers and dates are the same by value,
// and unlike with `=`, text is never the same as a number.
type member struct {
	kind   event.Kind
	whole  int64
	double float64
	text   string
	record *event.Event
}

func memberOf(v event.Value) member {
	switch v.Kind() {
	case event.Int, event.Date:
		return member{kind: event.Int, whole: v.Int()}
	case event.Double:
		if n, fits := event.Truncate(v.Double()); fits && float64(n) == v.Double() {
			return member{kind: event.Int, whole: n}
		}
		return member{kind: event.Double, double: v.Double()}
	case event.String, event.Object:
		return member{kind: event.String, text: v.Str()}
	case event.Record:
		return member{kind: event.Record, record: v.Record()}
	case event.Array:
		var row []byte
		for _, element := range v.Elements() {
			if m := memberOf(element); m.kind == event.Int {
				element = event.IntValue(m.whole)
			}
			row = append(append(row, literalLabel(element)...), ' ')
		}
		return member{kind: event.Array, text: string(row)}
	}
	return member{kind: v.Kind(), whole: v.Int()}
}

func setOf(values iter.Seq[event.Value]) map[member]bool {
	set := map[member]bool{}
	for v := range values {
		set[memberOf(v)] = true
	}
	return set
}

// anyLeaf reports whether test holds for a value at any depth. It stops at the first.
func anyLeaf(elements []event.Value, test func(event.Value) bool) bool {
	for _, v := range elements {
		if v.Kind() == event.Array {
			if anyLeaf(v.Elements(), test) {
				return true
			}
		} else if test(v) {
			return true
		}
	}
	return false
}

func leaves(elements []event.Value) iter.Seq[event.Value] {
	return func(yield func(event.Value) bool) {
		anyLeaf(elements, func(v event.Value) bool { return !yield(v) })
	}
}

func contains(list, v event.Value) bool {
	if list.Is(event.Null) || v.Is(event.Null) {
		return false
	}
	if isText(v) {
		return anyLeaf(list.Elements(), func(element event.Value) bool { return isText(element) && element.Str() == v.Str() })
	}
	wanted := memberOf(v)
	return anyLeaf(list.Elements(), func(element event.Value) bool { return memberOf(element) == wanted })
}

// hashConstantList spares a search of a long list that is written in the expression.
func hashConstantList(listAt, valueAt int) func(*compiler, *callee, *term, []*term) {
	const long = 6
	return func(c *compiler, k *callee, t *term, args []*term) {
		list := args[listAt].constant
		if c.general || list.Kind() != event.Array {
			return
		}
		if t.demands.guards = c.memberDemands(args[valueAt], slices.Collect(leaves(list.Elements()))...).guards; len(list.Elements()) < long {
			return
		}
		set := setOf(leaves(list.Elements()))
		k.run = func(in call) (event.Value, error) {
			return boolean(!in.isNull(valueAt) && set[memberOf(in.args[valueAt])])
		}
	}
}

// position returns the indexes of the first wanted value, joined by dots, or nothing.
func position(elements []event.Value, wanted member) string {
	for i, v := range elements {
		if v.Kind() == event.Array {
			if inner := position(v.Elements(), wanted); inner != "" {
				return event.IntValue(int64(i)).String() + "." + inner
			}
		} else if memberOf(v) == wanted {
			return event.IntValue(int64(i)).String()
		}
	}
	return ""
}

func intersection(in call) (event.Value, error) {
	kept := slices.Clone(in.array(0))
	for _, other := range in.args[1:] {
		set := setOf(slices.Values(other.Elements()))
		kept = slices.DeleteFunc(kept, func(v event.Value) bool { return !set[memberOf(v)] })
	}
	return array(kept)
}

func commonest(in call) (event.Value, error) {
	type tally struct {
		value event.Value
		count int
	}
	var tallies []tally
	places := map[member]int{}
	for v := range leaves(in.array(0)) {
		if v.Is(event.Null) {
			continue
		}
		m := memberOf(v)
		place, seen := places[m]
		if !seen {
			place, places[m] = len(tallies), len(tallies)
			tallies = append(tallies, tally{value: v})
		}
		tallies[place].count++
	}
	slices.SortStableFunc(tallies, func(a, b tally) int { return b.count - a.count })
	kept := make([]event.Value, max(0, min(in.integer(1), int64(len(tallies)))))
	for i := range kept {
		kept[i] = tallies[i].value
	}
	return array(kept)
}

func distinct(in call) (event.Value, error) {
	var kept []event.Value
	seen := map[member]bool{}
	for _, v := range in.array(0) {
		if m := memberOf(v); !seen[m] {
			seen[m], kept = true, append(kept, v)
		}
	}
	return array(kept)
}
