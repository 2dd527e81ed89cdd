package reference

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// formula is an aggregationType, in lower case, with its settings.
type formula struct {
	aggregation              string
	percent, alpha, halfLife float64
}

// sample is a value with the time of its event.
type sample struct {
	value event.Value
	time  int64
}

func readFormula(source object) formula {
	f := formula{aggregation: source.choice("aggregationType")}
	f.percent, _ = strconv.ParseFloat(source.text("percentile"), 64)
	f.alpha, _ = strconv.ParseFloat(source.text("alpha"), 64)
	f.halfLife, _ = strconv.ParseFloat(source.text("halfLife"), 64)
	if ms, ok := document.ParseDuration(source.text("halfLife")); ok {
		f.halfLife = float64(ms)
	}
	return f
}

func (f formula) picks() bool { return f.aggregation == "first" || f.aggregation == "last" }

// kind is that of the result.
func (f formula) kind() event.Kind {
	if f.picks() {
		return event.Object
	}
	return event.Double
}

// contribution is null if the program fails, or gives no number where one is needed.
func (f formula) contribution(in *Interpreter, program *expression.Program, e *event.Event) event.Value {
	if !f.picks() && f.aggregation != "distinctcount" {
		return in.number(program, e)
	}
	v, err := program.Eval(in.env(e))
	if err != nil {
		return event.NullValue()
	}
	return v
}

// over computes the formula from scratch. Its sums are exact.
func (f formula) over(samples []sample) event.Value {
	samples = slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.value.Is(event.Null) })
	switch {
	case f.aggregation == "distinctcount":
		seen := map[string]bool{}
		for _, s := range samples {
			seen[identity(s.value)] = true
		}
		return event.DoubleValue(float64(len(seen)))
	case !f.picks():
		return event.DoubleValue(f.overNumbers(samples))
	case len(samples) == 0:
		return event.NullValue()
	case f.aggregation == "first":
		return samples[0].value
	}
	return samples[len(samples)-1].value
}

func identity(v event.Value) string {
	switch x := v.Double(); {
	case v.Is(event.Int), v.Is(event.Date):
		return v.String()
	case v.Is(event.Double) && !math.IsNaN(x) && !math.IsInf(x, 0):
		return new(big.Rat).SetFloat64(x).RatString()
	case v.Kind() == event.Array:
		text := "["
		for _, element := range v.Elements() {
			text += identity(element) + ","
		}
		return text + "]"
	}
	return v.Kind().String() + strconv.Quote(v.String())
}

func (f formula) overNumbers(samples []sample) float64 {
	var numbers []float64
	least, greatest, unbounded := math.Inf(1), math.Inf(-1), 0.0
	for _, s := range samples {
		x := s.value.Double()
		numbers, least, greatest = append(numbers, x), min(least, x), max(greatest, x)
		if math.IsNaN(x) || math.IsInf(x, 0) {
			unbounded += x
		}
	}
	switch n := int64(len(numbers)); {
	case f.aggregation == "min":
		return least
	case f.aggregation == "max":
		return greatest
	case n == 0 && f.aggregation != "count" && f.aggregation != "sum", math.IsNaN(least):
		return math.NaN()
	case f.aggregation == "percentile":
		return f.percentile(numbers)
	case f.aggregation == "standarddeviation" && (n < 2 || unbounded != 0):
		return math.NaN()
	case unbounded != 0:
		return unbounded
	case f.aggregation == "exponentialmean":
		return f.exponentialMean(samples)
	case f.aggregation == "standarddeviation":
		return deviation(numbers)
	case f.aggregation == "average":
		return rounded(exactSum(numbers, n))
	}
	return rounded(exactSum(numbers, 1))
}

func exactSum(numbers []float64, divisor int64) *big.Rat {
	sum := new(big.Rat)
	for _, x := range numbers {
		sum.Add(sum, new(big.Rat).SetFloat64(x))
	}
	return sum.Quo(sum, big.NewRat(divisor, 1))
}

func rounded(r *big.Rat) float64 {
	x, _ := r.Float64()
	return x
}

func deviation(numbers []float64) float64 {
	n := int64(len(numbers))
	mean, squares := exactSum(numbers, n), new(big.Rat)
	for _, x := range numbers {
		gap := new(big.Rat).SetFloat64(x)
		gap.Sub(gap, mean)
		squares.Add(squares, gap.Mul(gap, gap))
	}
	// The variance may be too large or too small for a double while its root is not.
	variance := new(big.Float).SetPrec(53).SetRat(squares.Quo(squares, big.NewRat(n-1, 1)))
	half := variance.MantExp(nil) / 2
	reduced, _ := variance.SetMantExp(variance, -2*half).Float64()
	return math.Ldexp(math.Sqrt(reduced), half)
}

func (f formula) percentile(numbers []float64) float64 {
	slices.SortFunc(numbers, func(a, b float64) int {
		if a < b || a == b && math.Signbit(a) && !math.Signbit(b) {
			return -1
		}
		return 1
	})
	whole, fraction := math.Modf(float64(len(numbers)-1) * f.percent / 100)
	if fraction == 0 {
		return numbers[int(whole)]
	}
	a, b := numbers[int(whole)], numbers[int(whole)+1]
	if math.IsInf(a, 0) || math.IsInf(b, 0) {
		return a + b
	}
	if math.IsInf(b-a, 0) {
		return float64(a*(1-fraction)) + float64(b*fraction)
	}
	return a + float64((b-a)*fraction)
}

func (f formula) exponentialMean(samples []sample) float64 {
	var sum, weights float64
	for i, s := range samples {
		last := len(samples) - 1
		weight := math.Pow(1-f.alpha, float64(last-i))
		if f.halfLife > 0 {
			weight = math.Pow(0.5, float64(samples[last].time-s.time)/f.halfLife)
		}
		sum, weights = sum+weight*s.value.Double(), weights+weight
	}
	return sum / weights
}
