package forecast

import (
	"math"
	"slices"
	"testing"
)

func TestHoltLearnsARampAndNeverForecastsBelowZero(t *testing.T) {
	var rising, falling Holt
	for k := range 101 {
		rising.Add(float64(3 * k))
		falling.Add(float64(100 - k))
	}
	if got := rising.Ahead(5); math.Abs(got-315) > 1e-9 || falling.Ahead(5) != 0 {
		t.Errorf("the forecasts are %v and %v", got, falling.Ahead(5))
	}
}

func TestTheLimitLeavesTheLastValueOut(t *testing.T) {
	var v Volume
	for _, x := range slices.Repeat([]float64{8, 12}, 5) {
		if o := v.Add(x); o.Alarming() || !math.IsInf(o.Limit, 1) {
			t.Fatalf("value %d has %+v", v.Count, o)
		}
	}
	if o := v.Add(30); o.Mean != 10 || o.Limit != 16 || !o.Alarming() {
		t.Errorf("got %+v", o)
	}
}

func TestASeriesThatHasBecomeConstantDoesNotAlarm(t *testing.T) {
	for _, level := range []float64{0, 0.1, 1.0 / 3, 7, 1e15 / 7} {
		var v Volume
		v.Add(5*level + 100)
		for k := range 300 {
			value := level
			if k%17 == 0 {
				value *= 1 + 1e-15
			}
			if o := v.Add(value); o.Alarming() {
				t.Fatalf("at %v, value %d has %+v", level, k, o)
			}
		}
	}
}

func TestAddZerosIsLikeAddingEach(t *testing.T) {
	for _, n := range []int64{0, 3, fading, fading + 1, 5003} {
		var quick Volume
		quick.Add(1e6)
		slow := quick
		quick.AddZeros(n)
		for range n {
			slow.Add(0)
		}
		if got, want := quick.Add(5), slow.Add(5); math.Abs(got.Forecast-want.Forecast) > 1e-12 || quick.Recent != slow.Recent || quick.Count != slow.Count {
			t.Errorf("after %d zeros: got %+v, want %+v", n, quick, slow)
		}
	}
}
