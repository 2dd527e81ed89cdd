package expression

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

var numberFunctions = []*function{
	{
		signature: "Min(x number...) number", doc: "The smallest argument.",
		example: "Min(4, 2, 9)", gives: "2", run: extreme(less),
	},
	{
		signature: "Max(x number...) number", doc: "The largest argument.",
		example: "Max(4, 2.5)", gives: "4.0", run: extreme(greater),
	},
	{
		signature: "Average(x double...) double", doc: "The mean of the arguments.",
		example: "Average(1, 2)", gives: "1.5",
		run: func(in call) (event.Value, error) {
			var sum float64
			for i := range in.args {
				sum += in.double(i)
			}
			return double(sum / float64(len(in.args)))
		},
	},
	{
		signature: "Abs(x number) number", doc: "`x` without its sign.",
		example: "Abs(-3)", gives: "3",
		run: func(in call) (event.Value, error) {
			switch {
			case in.args[0].Is(event.Double):
				return double(math.Abs(in.double(0)))
			case in.integer(0) == math.MinInt64:
				return fail(errOverflow)
			}
			return integer(max(in.integer(0), -in.integer(0)))
		},
	},
	{
		signature: "Round(x number) integer", doc: "The nearest integer; a half goes up. NaN gives 0.",
		example: "Round(-2.5)", gives: "-2",
		run: rounding(func(x float64) float64 {
			// Adding a half first would round the double just below 0.5 up.
			if below := math.Floor(x); x-below < 0.5 {
				return below
			}
			return math.Ceil(x)
		}),
	},
	{
		signature: "Ceil(x number) integer", doc: "Rounds up. NaN gives 0.",
		example: "Ceil(1.2)", gives: "2", run: rounding(math.Ceil),
	},
	{
		signature: "Floor(x number) integer", doc: "Rounds down. NaN gives 0.",
		example: "Floor(-1.2)", gives: "-2", run: rounding(math.Floor),
	},
	{
		signature: "Mod(a integer, b integer) integer", doc: "The remainder, with the sign of `a`. Fails if `b` is 0.",
		example: "-7 mod 3", gives: "-1",
		run: func(in call) (event.Value, error) { return remainder(in.integer(0), in.integer(1)) },
	},
	{
		signature: "Power(a double, b double) double", doc: "`a` raised to `b`. A square root is `Power(a, 0.5)`.",
		example: "Power(2, -1)", gives: "0.5",
		run: func(in call) (event.Value, error) { return double(math.Pow(in.double(0), in.double(1))) },
	},
	{
		signature: "Exp(x double) double", doc: "e raised to `x`.",
		example: "Exp(0)", gives: "1.0", run: onDouble(math.Exp),
	},
	{
		signature: "Cos(x double) double", doc: "The cosine of `x` radians.",
		example: "Cos(0)", gives: "1.0", run: onDouble(math.Cos),
	},
	{
		signature: "Asin(x double) double", doc: "The arc sine, in radians.",
		example: "Asin(1)", gives: "1.5707963267948966", run: onDouble(math.Asin),
	},
	{
		signature: "Add(x number...) number", doc: "`+` over the arguments.",
		example: "Add(1, 2, 3)", gives: "6", run: leftToRight('+'),
	},
	{
		signature: "Sub(x number...) number", doc: "`-` from left to right.",
		example: "Sub(10, 2, 3)", gives: "5", run: leftToRight('-'),
	},
	{
		signature: "Mul(x number...) number", doc: "`*` over the arguments.",
		example: "Mul(2, 1.5)", gives: "3.0", run: leftToRight('*'),
	},
	{
		signature: "Div(x double...) double", doc: "`/` from left to right.",
		example: "Div(12, 4, 2)", gives: "1.5", run: leftToRight('/'),
	},
	{
		signature: "Sigmoid(a double, b double, x double...) double",
		doc:       "The logistic function of `a + b * x`. `Sigmoid(a, b1, b2, b3, x1, x2, x3)` has three such products.",
		example:   "Sigmoid(-2, 0.5, 4)", gives: "0.5",
		counts: &counts{"3 or 7 arguments", func(n int) bool { return n == 3 || n == 7 }},
		run: func(in call) (event.Value, error) {
			sum, terms := in.double(0), len(in.args)/2
			for i := 1; i <= terms; i++ {
				sum += float64(in.double(i) * in.double(i+terms)) // the conversion forbids a fused multiply-add
			}
			return double(1 / (1 + math.Exp(-sum)))
		},
	},
	{
		signature: "CDF(count double, x double) double",
		doc: "For a Count variable, the probability that at most `x` of its events really happened, each with its " +
			"`Certainty`. For any other number, 1.0 if it is at most `x` and else 0.0.",
		example: "CDF(3, 2)", gives: "0.0",
		run: func(in call) (event.Value, error) {
			if in.double(0) <= in.double(1) {
				return double(1)
			}
			return double(0)
		},
		special: askDistribution,
	},
	{
		signature: "Crosses(x double, tolerance double, bound double...) integer",
		doc: "Where `x` lies among the sorted bounds: 1 below the first, 2 on it, 3 between it and the second, and so on. " +
			"Within `tolerance` of a bound counts as on it, the higher bound first.",
		example: "Crosses(9.8, 0.5, 0, 10)", gives: "4", run: crosses,
	},
}

func onDouble(f func(float64) float64) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) { return double(f(in.double(0))) }
}

func extreme(side relation) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) {
		best, allIntegers := in.args[0], true
		for _, v := range in.args {
			allIntegers = allIntegers && v.Is(event.Int)
			if compareNumbers(v, best) == side || math.IsNaN(float(v)) {
				best = v
			}
		}
		if allIntegers {
			return best, nil
		}
		return double(float(best))
	}
}

func rounding(round func(float64) float64) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) {
		if in.args[0].Is(event.Int) {
			return in.args[0], nil
		}
		n, fits := event.Truncate(round(in.double(0)))
		if !fits && !math.IsNaN(in.double(0)) {
			return fail(errOverflow)
		}
		return integer(n)
	}
}

func leftToRight(op operator) func(call) (event.Value, error) {
	return func(in call) (result event.Value, err error) {
		result = in.args[0]
		for i := 1; i < len(in.args) && err == nil; i++ {
			result, err = op.apply(result, in.args[i], false)
		}
		return result, err
	}
}

func askDistribution(c *compiler, k *callee, _ *term, args []*term) {
	v := args[0].variable
	if v == nil || !v.Uncertain {
		return
	}
	c.read(Read{Name: v.Name, Distribution: true})
	index := v.Index
	k.run = func(in call) (event.Value, error) {
		if in.env.AtMost == nil {
			return in.f.run(in)
		}
		return double(in.env.AtMost(index, in.double(1)))
	}
}

func crosses(in call) (event.Value, error) {
	x, tolerance, bounds := in.double(0), math.Abs(in.double(1)), in.args[2:]
	near := func(bound event.Value) bool { return bound.Double() == x || math.Abs(bound.Double()-x) <= tolerance }
	var below int
	for _, bound := range bounds {
		if bound.Double() < x {
			below++
		}
	}
	switch {
	case slices.ContainsFunc(bounds, func(b event.Value) bool { return b.Double() >= x && near(b) }):
		return integer(2 * (below + 1))
	case slices.ContainsFunc(bounds, near):
		return integer(2 * below)
	}
	return integer(2*below + 1)
}
