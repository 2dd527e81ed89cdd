package expression

import (
	"cmp"
	"errors"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// relation is a set of the ways in which two values can stand to each other. A
// comparison is the set for which it holds.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	// unordered is how NaN stands to any number.
	unordered
	// different values are not equal, and it is a failure to order them.
	different
)

var relations = map[string]relation{
	"==": equal, "!=": less | greater | different,
	"<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

var (
	errOrderNull  = errors.New("null is neither less nor greater than a value")
	errOrderKinds = errors.New("values of these types have no order")
)

// orders reports whether the comparison asks for more than equality.
func (r relation) orders() bool { return (r&less == 0) != (r&greater == 0) }

// mirrored returns the comparison with its sides exchanged.
func (r relation) mirrored() relation {
	if r.orders() {
		return r ^ (less | greater)
	}
	return r
}

func order[T cmp.Ordered](a, b T) relation {
	switch {
	case a < b:
		return less
	case a > b:
		return greater
	case a == b:
		return equal
	}
	return unordered
}

func equalIf(same bool) relation {
	if same {
		return equal
	}
	return different
}

func isNumeric(v event.Value) bool { return v.Is(event.Int) || v.Is(event.Double) || v.Is(event.Date) }

func isText(v event.Value) bool { return v.Kind() == event.String || v.Kind() == event.Object }

// compare relates two values as Proton's syntax does.
func compare(a, b event.Value) relation {
	switch {
	case isNumeric(a) && isNumeric(b):
		return compareNumbers(a, b)
	case a.Is(event.Null) || b.Is(event.Null):
		return equalIf(a.Kind() == b.Kind())
	case isText(a) || isText(b):
		return order(compareUnits(a.String(), b.String()), 0)
	case a.Kind() != b.Kind():
		return different
	case a.Is(event.Bool):
		return order(a.Int(), b.Int())
	case a.Kind() == event.Record:
		return equalIf(a.Record() == b.Record())
	}
	return equalIf(slices.EqualFunc(a.Elements(), b.Elements(), func(a, b event.Value) bool { return compare(a, b) == equal }))
}

// compareNumbers is exact, also between a double and an integer that no double equals.
func compareNumbers(a, b event.Value) relation {
	if !a.Is(event.Double) && !b.Is(event.Double) {
		return order(a.Int(), b.Int())
	}
	if rough := order(float(a), float(b)); rough != equal || a.Is(event.Double) == b.Is(event.Double) {
		return rough
	}
	if a.Is(event.Double) {
		return compareNumbers(b, a).mirrored()
	}
	if whole, fits := event.Truncate(b.Double()); fits {
		return order(a.Int(), whole)
	}
	return less
}

// compareAsExpr relates two scalars of like types as expr-lang does.
func compareAsExpr(a, b event.Value) relation {
	switch {
	case a.Is(event.Null) || b.Is(event.Null):
		return equalIf(a.Kind() == b.Kind())
	case a.Is(event.Double) || b.Is(event.Double):
		return order(float(a), float(b))
	case a.Kind() == event.String:
		return order(a.Str(), b.Str())
	}
	return order(a.Int(), b.Int())
}
