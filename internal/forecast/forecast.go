// Package forecast says what the next values of a regular series will be, and when that is unusually high.
package forecast

import "math"

const (
	levelGain = 0.5
	trendGain = 0.3
)

// Holt follows a level and a trend. Its zero value has seen nothing.
type Holt struct {
	Level, Trend float64
	Started      bool
}

// Add takes the next value.
func (h *Holt) Add(v float64) {
	if !h.Started {
		h.Level, h.Started = v, true
		return
	}
	// The conversions forbid fused multiply-adds, which would make results depend on the processor.
	level := float64(levelGain*v) + float64((1-levelGain)*(h.Level+h.Trend))
	h.Level, h.Trend = level, float64(trendGain*(level-h.Level))+float64((1-trendGain)*h.Trend)
}

// Ahead forecasts the value so many steps after the last. It is never negative.
func (h *Holt) Ahead(steps float64) float64 { return max(0, h.Level+float64(steps*h.Trend)) }

// Memory is how many earlier values make a Volume's limit.
const Memory = 10

// Volume holds a forecast against the values before the last. Its zero value has seen nothing.
type Volume struct {
	Holt
	// Recent is a ring of the last values, and Count counts all.
	Recent [Memory]float64
	Count  int64
}

// Outlook is the forecast of the next value. Mean is that of the values that make the Limit.
// Until Memory values came before the last, Limit is infinite and Mean is NaN.
type Outlook struct {
	Forecast, Limit, Mean float64
	// calm is set if the last value was no higher than the Mean.
	calm bool
}

// Alarming reports whether the forecast passes the limit after a rise. Holt's method swings for a while
// after any change, and without that condition each swing would pass the limit of a series that has become constant.
func (o Outlook) Alarming() bool { return o.Forecast > o.Limit && !o.calm }

// rounding is the share by which sums of the same amounts may differ.
const rounding = 1e-9

// Add takes the next value. That stays out of the limit, since none of ten values can lie more than three deviations from their own mean.
func (v *Volume) Add(value float64) Outlook {
	o := Outlook{Limit: math.Inf(1), Mean: math.NaN()}
	if v.Count >= Memory {
		var sum, squares float64
		for _, x := range v.Recent {
			sum += x
		}
		o.Mean = sum / Memory
		for _, x := range v.Recent {
			squares += float64((x - o.Mean) * (x - o.Mean))
		}
		o.Limit, o.calm = o.Mean+float64(3*math.Sqrt(squares/Memory)), value-o.Mean <= rounding*math.Abs(o.Mean)
	}
	v.Holt.Add(value)
	v.Recent[v.Count%Memory] = value
	v.Count++
	o.Forecast = v.Ahead(1)
	return o
}

// fading is how many zeros shrink a level and a trend by a factor of 2^64.
const fading = 128

// AddZeros takes any number of zeros in bounded time.
func (v *Volume) AddZeros(n int64) {
	for range min(n, fading) {
		v.Add(0)
	}
	if n > fading {
		v.Level, v.Trend, v.Count = 0, 0, v.Count+n-fading
	}
}
