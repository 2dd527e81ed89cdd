package estimate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/portent-cep/portent/decision/internal/saved"
)

// Prior is what is declared of a fundamental diagram.
type Prior struct{ Capacity, CriticalDensity float64 }

// The hyperparameters are fixed, as shares of the Prior.
const (
	amplitude    = 0.2
	lengthScale  = 0.4
	noise        = 0.04
	binsToPeak   = 25
	pointsPerBin = 20
	// MaxJamRatio bounds a density over the declared critical one, and with it the bins.
	MaxJamRatio = 20
)

// mean is smooth on purpose: the kink of a triangle would attract the peak.
func (p Prior) mean(density float64) float64 {
	u := density / p.CriticalDensity
	return p.Capacity * 2 * u / (1 + u*u)
}

func (p Prior) nearness(a, b float64) float64 {
	distance := (a - b) / (lengthScale * p.CriticalDensity)
	return math.Exp(-distance * distance / 2)
}

func (p Prior) signalVariance() float64 { return amplitude * amplitude * p.Capacity * p.Capacity }
func (p Prior) noiseVariance() float64  { return noise * noise * p.Capacity * p.Capacity }

// Point is a flow that was seen at a density.
type Point struct{ Density, Flow float64 }

// Bins keeps the latest points of each narrow range of density, in rising order.
// That bounds the cost of a fit, and keeps night traffic from crowding out the peak.
type Bins []bin

type bin struct {
	number int64
	points []Point
}

// Add takes a point, and lets the oldest of a full bin go.
func (b *Bins) Add(prior Prior, p Point) {
	number := int64(min(p.Density/(prior.CriticalDensity/binsToPeak), MaxJamRatio*binsToPeak))
	i, found := slices.BinarySearchFunc(*b, number, func(b bin, n int64) int { return cmp.Compare(b.number, n) })
	if !found {
		*b = slices.Insert(*b, i, bin{number: number})
	}
	points := &(*b)[i].points
	if len(*points) == pointsPerBin {
		*points = slices.Delete(*points, 0, 1)
	}
	*points = append(*points, p)
}

// Pass saves or loads the bins.
func (b *Bins) Pass(f saved.Form) {
	saved.List(f, (*[]bin)(b), MaxJamRatio*binsToPeak+1, func(b *bin) {
		f.Ints(&b.number)
		saved.List(f, &b.points, pointsPerBin, func(p *Point) { f.Floats(&p.Density, &p.Flow) })
		f.Require(len(b.points) > 0)
	})
}

// Diagram is flow as a Gaussian process over density.
type Diagram struct {
	prior Prior
	// Means has one training point for each bin, and Points all that they stand for.
	Means, Points []Point
	covariance    mat.Cholesky
	weights       mat.VecDense
}

// Fit conditions the prior on the bins.
func Fit(prior Prior, bins Bins) *Diagram {
	d := &Diagram{prior: prior}
	if len(bins) == 0 {
		return d
	}
	covariance, misses := mat.NewSymDense(len(bins), nil), mat.NewVecDense(len(bins), nil)
	for i, b := range bins {
		var sum Point
		for _, p := range b.points {
			sum.Density, sum.Flow = sum.Density+p.Density, sum.Flow+p.Flow
		}
		n := float64(len(b.points))
		mean := Point{sum.Density / n, sum.Flow / n}
		for j, other := range d.Means {
			covariance.SetSym(i, j, prior.signalVariance()*prior.nearness(mean.Density, other.Density))
		}
		covariance.SetSym(i, i, prior.signalVariance()+prior.noiseVariance()/n)
		misses.SetVec(i, mean.Flow-prior.mean(mean.Density))
		d.Means, d.Points = append(d.Means, mean), append(d.Points, b.points...)
	}
	// The noise on the diagonal keeps the matrix well conditioned, so only numbers that are not finite fail here.
	if !d.covariance.Factorize(covariance) || d.covariance.SolveVecTo(&d.weights, misses) != nil {
		return &Diagram{prior: prior}
	}
	return d
}

func (d *Diagram) kernel(density float64) []float64 {
	k := make([]float64, len(d.Means))
	for i, p := range d.Means {
		k[i] = d.prior.signalVariance() * d.prior.nearness(density, p.Density)
	}
	return k
}

// Flow returns the posterior mean.
func (d *Diagram) Flow(density float64) float64 {
	return d.prior.mean(density) + floats.Dot(d.kernel(density), d.weights.RawVector().Data)
}

// Peak returns the critical density and the capacity. It looks within half of the declared density.
func (d *Diagram) Peak() Point {
	peak := Point{Flow: math.Inf(-1)}
	for percent := 50; percent <= 150; percent++ {
		density := d.prior.CriticalDensity * (float64(percent) / 100)
		if flow := d.Flow(density); flow > peak.Flow {
			peak = Point{density, flow}
		}
	}
	return peak
}

// Band returns, for each density, how far from the mean 90% of flows lie. Congested traffic
// scatters more than free traffic, so the noise is taken from the residuals nearby.
func (d *Diagram) Band(densities []float64) []float64 {
	const z90 = 1.645
	residuals := make([]float64, len(d.Points))
	for i, p := range d.Points {
		residuals[i] = p.Flow - d.Flow(p.Density)
	}
	widths := make([]float64, len(densities))
	for i, density := range densities {
		squares, weight := d.prior.noiseVariance(), 1.0
		for j, p := range d.Points {
			w := d.prior.nearness(density, p.Density)
			squares, weight = squares+w*residuals[j]*residuals[j], weight+w
		}
		widths[i] = z90 * math.Sqrt(d.variance(density)+squares/weight)
	}
	return widths
}

func (d *Diagram) variance(density float64) float64 {
	if len(d.Means) == 0 {
		return d.prior.signalVariance()
	}
	var solved mat.VecDense
	k := mat.NewVecDense(len(d.Means), d.kernel(density))
	_ = d.covariance.SolveVecTo(&solved, k) // Fit has solved with this matrix.
	return max(0, d.prior.signalVariance()-mat.Dot(k, &solved))
}
