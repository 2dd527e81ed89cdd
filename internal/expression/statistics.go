package expression

import (
	"math"

	"github.com/portent-cep/portent/internal/event"
)

// eachNumber visits the values at every depth but the nulls, which are no readings.
// Text is read as a number; a date stays one.
func eachNumber(elements []event.Value, visit func(event.Value)) (err error) {
	anyLeaf(elements, func(v event.Value) bool {
		if v.Is(event.Null) {
			return false
		}
		if !isNumeric(v) {
			if v, err = toNumber(v); err != nil {
				return true
			}
		}
		visit(v)
		return false
	})
	return err
}

func sum(in call) (event.Value, error) {
	var (
		whole               int64
		rough               float64
		allIntegers, fitted = true, true
	)
	err := eachNumber(in.array(0), func(v event.Value) {
		var exact bool
		whole, exact = operator('+').onIntegers(whole, v.Int())
		rough, allIntegers, fitted = rough+float(v), allIntegers && v.Is(event.Int), fitted && exact
	})
	switch {
	case err != nil:
		return fail(err)
	case !allIntegers:
		return double(rough)
	case !fitted:
		return fail(errOverflow)
	}
	return integer(whole)
}

func extremeElement(side relation) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) {
		best := event.NullValue()
		err := eachNumber(in.array(0), func(v event.Value) {
			if best.Is(event.Null) || compareNumbers(v, best) == side || math.IsNaN(float(v)) {
				best = v
			}
		})
		return best, err
	}
}

// deviation takes the mean first, since a sum of squares loses a small spread of large values.
func deviation(in call) (event.Value, error) {
	var n, total, squares float64
	if err := eachNumber(in.array(0), func(v event.Value) { n, total = n+1, total+float(v) }); err != nil {
		return fail(err)
	}
	err := eachNumber(in.array(0), func(v event.Value) {
		d := float(v) - total/n
		squares += float64(d * d)
	})
	return event.DoubleValue(math.Sqrt(squares / n)), err
}

// hasElement compares as numbers, unless the bound is not one.
func hasElement(side relation) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) {
		if in.isNull(0) || in.isNull(1) {
			return boolean(false)
		}
		bound := in.args[1]
		if !isNumeric(bound) {
			return boolean(anyLeaf(in.array(0), func(v event.Value) bool { return compare(v, bound) == side }))
		}
		var found bool
		err := eachNumber(in.array(0), func(v event.Value) { found = found || compareNumbers(v, bound) == side })
		return event.BoolValue(found), err
	}
}
