package pairwise

import "math"

// judge gives the values that rows carry. It serves one goroutine.
//
// Products are converted explicitly, which keeps a compiler from fusing them with a sum on one processor and not on another.
type judge struct {
	*Window
	values []float64
	// The binned measures keep the grouping of the series that they last met.
	scale   *entropyScale
	grouped int
	subject subject
	counter counter
}

func newJudge(w *Window, scale *entropyScale) *judge {
	j := &judge{Window: w, values: w.plain, scale: scale, grouped: -1}
	if len(w.plain) == 0 {
		j.values = w.Values
	}
	return j
}

func (j *judge) value(a, b int) float64 {
	switch j.Measure {
	case HayashiYoshida:
		aFrom, aTo, bFrom, bTo := j.Starts[a], j.Starts[a+1], j.Starts[b], j.Starts[b+1]
		x, y := j.values[aFrom:aTo], j.values[bFrom:bTo]
		return normalise(overlap(j.Times[aFrom:aTo], j.Times[bFrom:bTo], x, y), x, y)
	case Pearson:
		x, y := j.values[a*j.Length:][:j.Length], j.values[b*j.Length:][:j.Length]
		return normalise(dot(x, y), x, y)
	case TransferEntropy:
		a, b = b, a
	}
	if j.grouped != a {
		j.grouped = a
		j.subject.group(j.Window, a, j.scale)
		j.subject.plus.invert(j.scale)
		j.subject.minus.invert(j.scale)
	}
	plus, minus := j.counter.within(&j.subject.plus, j.Window, b, j.scale), j.counter.within(&j.subject.minus, j.Window, b, j.scale)
	return j.scale.bits(j.subject.own + j.scale.own(b) + plus - minus)
}

// overlap sums the products of the returns whose intervals share more than an instant.
func overlap(xTimes, yTimes []uint32, x, y []float64) (sum float64) {
	for i, k := 1, 1; i < len(xTimes) && k < len(yTimes); {
		xEnd, yEnd := xTimes[i], yTimes[k]
		if xTimes[i-1] < yEnd && yTimes[k-1] < xEnd {
			sum += float64(x[i] * y[k])
		}
		// Which series ticks next cannot be predicted, so no branch depends on it.
		i, k = i+one(xEnd <= yEnd), k+one(yEnd <= xEnd)
	}
	return sum
}

func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func dot(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for i, v := range x {
		sum += float64(v * y[i])
	}
	return sum
}

func normalise(covariance float64, x, y []float64) float64 {
	return clamp(covariance / math.Sqrt(dot(x, x)*dot(y, y)))
}

func clamp(value float64) float64 { return max(-1, min(1, value)) }

// Against returns one series' value with every other, as rows have them. A directed measure leads from that series.
func (w *Window) Against(series int) []float64 {
	j, values := newJudge(w, newEntropyScale(w)), make([]float64, w.Series)
	for other := range values {
		if other != series {
			values[other] = j.value(series, other)
		}
	}
	return values
}
