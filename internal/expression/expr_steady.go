package expression

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/expr-lang/expr/builtin"
)

var (
	errLocalZone = errors.New("the host's time zone cannot be used; dates are in the network's zone")
	errZone      = errors.New("there is no such time zone")
	errNotMap    = errors.New("the argument is not a map")
)

// steadyBuiltIn returns a stand-in for a built-in whose result would depend on the wall
// clock, the host's zone or the order of a Go map, or nil for any other.
func steadyBuiltIn(name string, zone *time.Location) hook {
	switch name {
	case "now":
		return func(m *machine, args []any) (any, error) {
			zone, _ := leadingZone(args, zone)
			return time.UnixMilli(m.env.Now).In(zone), nil
		}
	case "date":
		return func(_ *machine, args []any) (any, error) {
			zone, args := leadingZone(args, zone)
			if len(args) == 3 && args[2] == "Local" {
				return nil, errLocalZone
			}
			return original(name, errors.New("the text is not a date in that form, or the zone is unknown"), append([]any{zone}, args...))
		}
	case "timezone":
		return func(_ *machine, args []any) (any, error) {
			if args[0] == "Local" {
				return nil, errLocalZone
			}
			return original(name, errZone, args)
		}
	case "keys":
		return inKeyOrder(func(p pair) any { return p.key })
	case "values":
		return inKeyOrder(func(p pair) any { return p.value })
	case "toPairs":
		return inKeyOrder(func(p pair) any { return []any{p.key, p.value} })
	}
	return nil
}

func leadingZone(args []any, otherwise *time.Location) (zone *time.Location, rest []any) {
	if len(args) > 0 {
		if zone, ok := args[0].(*time.Location); ok {
			return zone, args[1:]
		}
	}
	return otherwise, args
}

// original calls expr's built-in, and puts failure in place of its error, which quotes values.
func original(name string, failure error, args []any) (any, error) {
	result, err := builtin.Builtins[builtin.Index[name]].Func(args...)
	if err != nil {
		return nil, failure
	}
	return result, nil
}

func inKeyOrder(pick func(pair) any) hook {
	return func(m *machine, args []any) (any, error) {
		object := reflect.ValueOf(args[0])
		if object.Kind() != reflect.Map {
			return nil, errNotMap
		}
		picked := make([]any, 0, object.Len())
		for _, p := range sortedPairs(object) {
			picked = append(picked, pick(p))
		}
		return picked, m.env.spend(valueSize * len(picked))
	}
}

type pair struct{ key, value any }

// sortedPairs puts numbers first, by value, and then other keys by their text.
func sortedPairs(object reflect.Value) []pair {
	var pairs []pair
	for key, value := range object.Seq2() {
		pairs = append(pairs, pair{key.Interface(), value.Interface()})
	}
	rank := func(key any) (class int, x float64) {
		switch v := reflect.ValueOf(key); {
		case v.CanInt():
			return 0, float64(v.Int())
		case v.CanFloat():
			return 0, v.Float()
		}
		return 1, 0
	}
	slices.SortFunc(pairs, func(a, b pair) int {
		classA, x := rank(a.key)
		classB, y := rank(b.key)
		if d := cmp.Or(classA-classB, cmp.Compare(x, y)); d != 0 {
			return d
		}
		if d := cmp.Compare(fmt.Sprint(a.key), fmt.Sprint(b.key)); d != 0 {
			return d
		}
		// Keys such as 1 and 1.0, or two NaNs.
		return cmp.Compare(fmt.Sprintf("%T%v", a.key, a.value), fmt.Sprintf("%T%v", b.key, b.value))
	})
	return pairs
}
