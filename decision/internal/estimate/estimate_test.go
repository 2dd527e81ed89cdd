package estimate

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"
)

type pair [2]float64

func (p pair) measure() Measure { return Measure{p[0], p[1]} }

func measures(pairs []pair) (all []Measure) {
	for _, p := range pairs {
		all = append(all, p.measure())
	}
	return all
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestTheFiltersVectors(t *testing.T) {
	var vectors struct {
		Tolerance      float64
		Density, Queue []struct {
			Name                                         string
			LengthKm, PeriodSeconds, JamDensity, Storage float64
			Initial                                      Stock
			Steps                                        []struct {
				Inflow, Outflow                                 []pair
				Density                                         *pair
				Arrivals, Passage                               pair
				QueueOccupancy, PassageOccupancy, CommandedRate float64
				Expect                                          Stock
			}
		}
		DownstreamDensity []struct{ Density, ThroughFlow, TotalOutflow, RampFlow, JamDensity, Expect float64 }
	}
	text, _ := os.ReadFile("../../testdata/kalman.json")
	if err := json.Unmarshal(text, &vectors); err != nil || len(vectors.Density)*len(vectors.Queue)*len(vectors.DownstreamDensity) == 0 {
		t.Fatal("no vectors:", err)
	}
	for _, c := range append(vectors.Density, vectors.Queue...) {
		s := c.Initial
		for _, step := range c.Steps {
			var measured *Measure
			if step.Density != nil {
				measured = new(step.Density.measure())
			}
			if c.Storage == 0 {
				Section{c.LengthKm, c.JamDensity}.Step(&s, c.PeriodSeconds/3600, measures(step.Inflow), measures(step.Outflow), measured)
			} else {
				StepQueue(&s, c.PeriodSeconds/3600, c.Storage, RampLoops{step.Arrivals.measure(), step.Passage.measure(), step.QueueOccupancy, step.PassageOccupancy, step.CommandedRate})
			}
			near(t, c.Name+": the estimate", s.Estimate, step.Expect.Estimate, vectors.Tolerance)
			near(t, c.Name+": the variance", s.Variance, step.Expect.Variance, vectors.Tolerance)
		}
	}
	for _, c := range vectors.DownstreamDensity {
		near(t, "the density beyond", Section{JamDensity: c.JamDensity}.Beyond(c.Density, c.ThroughFlow, c.TotalOutflow, c.RampFlow), c.Expect, vectors.Tolerance)
	}
}

// The textbook's matrices, with a vast prior in place of the exact start.
func TestATrackIsTheMatrixFilter(t *testing.T) {
	random, drift := rand.New(rand.NewPCG(1, 2)), Drift{Level: 0.3, Slope: 0.02}
	x, p := mat.NewVecDense(2, []float64{5, 0}), mat.NewDense(2, 2, []float64{4, 0, 0, 1e8})
	track := Track{Level: 5, LevelVariance: 4}
	for i := range 50 {
		dt, z, r := 0.1+3*random.Float64(), float64(i)+random.NormFloat64(), 1+random.Float64()
		f := mat.NewDense(2, 2, []float64{1, dt, 0, 1})
		x.MulVec(f, x)
		p.Product(f, mat.DenseCopyOf(p), f.T())
		p.Add(p, mat.NewDense(2, 2, []float64{drift.Level*dt + drift.Slope*dt*dt*dt/3, drift.Slope * dt * dt / 2, drift.Slope * dt * dt / 2, drift.Slope * dt}))
		var gain mat.VecDense
		gain.ScaleVec(1/(p.At(0, 0)+r), p.ColView(0))
		x.AddScaledVec(x, z-x.AtVec(0), &gain)
		p.RankOne(p, -1, &gain, mat.VecDenseCopyOf(p.RowView(0)))
		if i == 0 {
			track = track.Through(z, r, dt, drift)
		} else {
			track = track.After(dt, drift).Given(z, r)
		}
		for j, got := range []float64{track.Level, track.Slope, track.LevelVariance, track.Covariance, track.SlopeVariance} {
			near(t, "entry "+strconv.Itoa(j), got, []float64{x.AtVec(0), x.AtVec(1), p.At(0, 0), p.At(0, 1), p.At(1, 1)}[j], 1e-5)
		}
	}
}

func fitOf(prior Prior, points []Point) (d *Diagram, covered float64) {
	var bins Bins
	var densities []float64
	for _, p := range points {
		bins.Add(prior, p)
		densities = append(densities, p.Density)
	}
	d = Fit(prior, bins)
	for i, width := range d.Band(densities) {
		if math.Abs(points[i].Flow-d.Flow(densities[i])) <= width {
			covered += 100 / float64(len(points))
		}
	}
	return d, covered
}

func TestAFitFindsAKnownPeakThroughANightOfLightTraffic(t *testing.T) {
	prior := Prior{4500, 80}
	if peak := Fit(prior, nil).Peak(); peak != (Point{80, 4500}) {
		t.Errorf("with no data the peak is %v", peak)
	}
	random := rand.New(rand.NewPCG(3, 4))
	var points []Point
	for i := range 2000 {
		density := 110 * random.Float64()
		if i >= 600 {
			density /= 10
		}
		points = append(points, Point{density, 4000*density/60*(2-density/60) + 180*random.NormFloat64()})
	}
	d, covered := fitOf(prior, points)
	near(t, "the critical density", d.Peak().Density, 60, 2)
	near(t, "the capacity", d.Peak().Flow, 4000, 60)
	near(t, "the share in the band", covered, 90, 3)
}

func TestTheFitOnTheRocade(t *testing.T) {
	file, err := os.Open("../../../../shared/traffic/rocade-occupancy-flow.csv")
	if err != nil {
		t.Skip("SPEEDD's loop data is absent:", err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var points []Point
	for _, row := range rows[1:] {
		occupancy, _ := strconv.ParseFloat(row[3], 64)
		flow, _ := strconv.ParseFloat(row[4], 64)
		points = append(points, Point{3.6 * occupancy, flow})
	}
	// Declared and found densities, the capacity and the share in the band. scikit-learn gives the same peaks.
	for _, want := range [][4]float64{{48, 63.36, 3647.6, 90.9}, {60, 62.4, 3607.1, 91}, {75, 63, 3531.8, 91.4}, {90, 60.3, 3470.6, 90.1}} {
		d, covered := fitOf(Prior{4000, want[0]}, points)
		near(t, "the critical density", d.Peak().Density, want[1], 0.005)
		near(t, "the capacity", d.Peak().Flow, want[2], 0.05)
		near(t, "the share in the band", covered, want[3], 0.05)
	}
}
