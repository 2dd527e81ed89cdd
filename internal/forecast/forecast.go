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

// Outlook is the forecast of the next value. Limit is infinite until Memory values came before the last.
type Outlook struct{ Forecast, Limit float64 }

// Alarming reports whether the forecast passes the limit.
func (o Outlook) Alarming() bool { return o.Forecast > o.Limit }

// Add takes the next value. That stays out of the limit, since none of ten values can lie more than three deviations from their own mean.
func (v *Volume) Add(value float64) Outlook {
	limit := math.Inf(1)
	if v.Count >= Memory {
		var sum, squares float64
		for _, x := range v.Recent {
			sum += x
		}
		mean := sum / Memory
		for _, x := range v.Recent {
			squares += float64((x - mean) * (x - mean))
		}
		limit = mean + float64(3*math.Sqrt(squares/Memory))
	}
	v.Holt.Add(value)
	v.Recent[v.Count%Memory] = value
	v.Count++
	return Outlook{v.Ahead(1), limit}
}
