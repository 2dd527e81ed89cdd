// Package profile learns what work costs against its size, and predicts the cost of sizes that it has not seen.
//
// A curve has a point for each factor of two in size. Each is a Kalman filter on the logarithm of the
// cost for a unit of size, since timings err by a share and not by an amount, and machines drift.
package profile

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/agent"
)

// Book holds curves. Its zero value is empty. It is not safe for concurrent use.
type Book struct {
	curves map[key]curve
}

type key struct{ setting, implementation string }

// curve is in the order of size.
type curve []point

// point has natural logarithms: Size, and in Unit the seconds for a unit of size, with its Variance.
type point struct {
	Size     float64 `json:"size"`
	Unit     float64 `json:"unit"`
	Variance float64 `json:"variance"`
	// Seen is in epoch seconds.
	Seen int64 `json:"seen"`
}

// These are variances: of one timing, of the true cost from one timing to the next, and of what the neighbours say of a new point.
const (
	noise = 0.15 * 0.15
	drift = 0.05 * 0.05
	doubt = 0.3 * 0.3
)

const (
	// near is a factor of 10. Further from all points, fixed costs and caches make a prediction a guess.
	near = math.Ln10
	// Work that takes substantial seconds, and whose unit cost has all but stopped falling, speaks for all greater sizes.
	substantial, flat = 0.02, 0.25
	maxCurves         = 1000
)

func (p point) band() int { return int(math.Floor(p.Size / math.Ln2)) }

func (c curve) find(p point) (int, bool) {
	return slices.BinarySearchFunc(c, p, func(a, b point) int { return a.band() - b.band() })
}

// Learn takes one timing.
func (b *Book) Learn(w agent.Work, now time.Time) {
	if w.Size <= 0 || w.Took <= 0 {
		return
	}
	k, seen := key{w.Setting, w.Implementation}, point{math.Log(w.Size), math.Log(w.Took.Seconds() / w.Size), noise, now.Unix()}
	c := b.curves[k]
	i, found := c.find(seen)
	var prior point
	switch unit, distance := c.at(seen.Size); {
	case found:
		prior = c[i]
		prior.Variance += drift
	case distance <= near:
		prior = point{Size: seen.Size, Unit: unit, Variance: doubt}
	default:
		b.put(k, seen)
		return
	}
	gain := prior.Variance / (prior.Variance + noise)
	b.put(k, point{prior.Size + gain*(seen.Size-prior.Size), prior.Unit + gain*(seen.Unit-prior.Unit), (1 - gain) * prior.Variance, seen.Seen})
}

func (b *Book) put(k key, p point) {
	if b.curves == nil {
		b.curves = map[key]curve{}
	}
	if b.curves[k] == nil && len(b.curves) >= maxCurves {
		delete(b.curves, slices.MinFunc(b.keys(), func(x, y key) int { return cmp.Compare(b.curves[x].seen(), b.curves[y].seen()) }))
	}
	if i, found := b.curves[k].find(p); found {
		b.curves[k][i] = p
	} else {
		b.curves[k] = slices.Insert(b.curves[k], i, p)
	}
}

func (c curve) seen() int64 {
	return slices.MaxFunc(c, func(a, b point) int { return cmp.Compare(a.Seen, b.Seen) }).Seen
}

func (b *Book) keys() []key {
	return slices.SortedFunc(maps.Keys(b.curves), func(x, y key) int {
		return cmp.Or(strings.Compare(x.setting, y.setting), strings.Compare(x.implementation, y.implementation))
	})
}

// at returns the unit cost at a size, and how far that lies from the nearest point.
func (c curve) at(size float64) (unit, distance float64) {
	after, _ := slices.BinarySearchFunc(c, size, func(p point, size float64) int { return cmp.Compare(p.Size, size) })
	switch {
	case len(c) == 0:
		return 0, math.Inf(1)
	case after == 0:
		return c[0].Unit, c[0].Size - size
	case after < len(c):
		low, high := c[after-1], c[after]
		return low.Unit + (high.Unit-low.Unit)*(size-low.Size)/(high.Size-low.Size), min(size-low.Size, high.Size-size)
	}
	// A fixed cost weighs less and less, so a fall of the unit cost goes on, but dies away. A rise is more often noise than not.
	last, earlier := c[len(c)-1], c[max(0, len(c)-3)]
	fall := min(max((earlier.Unit-last.Unit)/max(last.Size-earlier.Size, math.Ln2), 0), 0.5)
	if distance = size - last.Size; len(c) > 1 && fall < flat && math.Exp(last.Size+last.Unit) >= substantial {
		distance = min(distance, near)
	}
	return last.Unit - fall*(1-math.Exp(last.Size-size))/2, distance
}

// Trust is how well founded a prediction is.
type Trust int

// A Rough prediction comes from far other sizes, or from another setting of the same measure.
const (
	Unknown Trust = iota
	Rough
	Sound
)

// Predict returns the time that some work would take.
func (b *Book) Predict(w agent.Work) (time.Duration, Trust) {
	if w.Size <= 0 {
		return 0, Sound
	}
	size := math.Log(w.Size)
	unit, distance := b.curves[key{w.Setting, w.Implementation}].at(size)
	trust := Sound
	if distance > near {
		trust = Rough
		for _, k := range b.keys() {
			if k.implementation == w.Implementation && measureOf(k.setting) == measureOf(w.Setting) {
				if otherUnit, otherDistance := b.curves[k].at(size); otherDistance < distance {
					unit, distance = otherUnit, otherDistance
				}
			}
		}
	}
	if math.IsInf(distance, 1) {
		return 0, Unknown
	}
	const longest = 1e6 // seconds, so that a Duration holds it
	return time.Duration(min(math.Exp(unit+size), longest) * float64(time.Second)), trust
}

func measureOf(setting string) string {
	measure, _, _ := strings.Cut(setting, ",")
	return measure
}
