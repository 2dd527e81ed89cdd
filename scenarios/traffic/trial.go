package traffic

import (
	"context"
	"io"
	"math"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/portent-cep/portent/epn"
)

// The policies.
const (
	// None leaves every signal green, and Fixed at its ramp's fixedRate.
	None  = "none"
	Fixed = "fixed"
	// Alinea is the classic feedback law, which is told the true critical densities and queues.
	Alinea = "alinea"
	// Full is the network on the engine.
	Full = "full"
)

// Policies lists them.
var Policies = []string{None, Fixed, Alinea, Full}

// Trial is a policy on a corridor, for some runs that each start cold.
type Trial struct {
	*Corridor
	Policy string
	// The runs are numbered from First, and the same number gives the same traffic.
	First           uint64
	Runs            int
	Noisy, Incident bool
	// Network controls the ramps under the policy Full. Under another it only watches, and may be nil.
	Network *epn.Network
	// Readings, unless it is nil, gets those of the first run.
	Readings io.Writer
}

// Result has the means of a Trial's runs.
type Result struct {
	Corridor string `json:"corridor"`
	Policy   string `json:"policy"`
	Runs     int    `json:"runs"`
	Totals
	// StandardError is that of the TTS, which PerRun has for each run.
	StandardError float64   `json:"ttsStandardError"`
	PerRun        []float64 `json:"ttsPerRun"`
	// Scores is nil if no network ran.
	Scores *Scores `json:"scores,omitempty"`
}

// dayStart is when every run begins.
var dayStart = time.Date(2026, time.March, 2, 6, 0, 0, 0, time.UTC)

// Run makes the runs side by side.
func (t *Trial) Run(ctx context.Context) (*Result, error) {
	totals, judges := make([]Totals, t.Runs), make([]*judge, t.Runs)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range t.Runs {
		group.Go(func() (err error) {
			totals[i], judges[i], err = t.run(ctx, t.First+uint64(i))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	result, n := &Result{Corridor: t.Name, Policy: t.Policy, Runs: t.Runs}, float64(t.Runs)
	for _, run := range totals {
		result.PerRun = append(result.PerRun, run.TTS)
		result.TTS += run.TTS / n
		result.Delay += run.Delay / n
		result.Spill += run.Spill / n
		result.OverflowMinutes += run.OverflowMinutes / n
		result.LongestWaitMinutes += run.LongestWaitMinutes / n
	}
	if t.Runs > 1 {
		result.StandardError = stat.StdDev(result.PerRun, nil) / math.Sqrt(n)
	}
	if t.Network != nil {
		result.Scores = score(judges)
	}
	return result, nil
}

func (t *Trial) run(ctx context.Context, run uint64) (Totals, *judge, error) {
	road := NewRoad(&t.Plant, run, t.Noisy)
	loops, judge := newLoops(t.Corridor, road, dayStart.Add(-offPeriod(dayStart, t.told.PeriodSeconds))), newJudge(road)
	if t.Incident {
		road.Schedule(*t.Plant.Incident)
	}
	for i, ramp := range road.Ramps {
		if t.Policy == Fixed && ramp.Metered && ramp.FixedRate > 0 {
			road.Rates[i] = ramp.FixedRate
		}
	}
	var controller *Controller
	if t.Network != nil {
		controller = NewController(t.Network)
	}
	var period []Reading
	for road.Minute() < road.DurationMinutes && ctx.Err() == nil {
		road.Step()
		judge.watch(loops.now())
		if period = append(period, loops.read()...); !loops.endsPeriod() {
			continue
		}
		if t.Readings != nil && run == t.First {
			if _, err := t.Readings.Write(Lines(period)); err != nil {
				return Totals{}, nil, err
			}
		}
		if t.Policy == Alinea {
			alinea(road, &t.told, period)
		}
		if controller != nil {
			derived, err := controller.Decide(period, loops.now())
			if err != nil {
				return Totals{}, nil, err
			}
			for _, e := range derived {
				if sensor, rate, ok := RateIn(e); ok && t.Policy == Full {
					road.obey(sensor, rate)
				}
				judge.hear(e)
			}
		}
		period = period[:0]
	}
	judge.road = nil
	return road.Totals, judge, ctx.Err()
}

// offPeriod returns how far a time is past the start of a period, which are counted from 1970.
func offPeriod(t time.Time, periodSeconds float64) time.Duration {
	return time.Duration(t.UnixNano()) % seconds(periodSeconds)
}

// alinea is the baseline, with the same queue override as the agents have.
func alinea(road *Road, told *topology, period []Reading) {
	mean := func(sensor string) (flow, density float64) {
		count, occupancy := Mean(period, sensor)
		return count * 3600 / told.CountSeconds, occupancy * told.DensityPerOccupancy
	}
	for _, r := range told.Ramps {
		i := road.sensor(r.PassageSensor).ramp
		passage, _ := mean(r.PassageSensor)
		arrivals, _ := mean(r.QueueSensor)
		_, density := mean(r.Section.Density)
		ramp := road.Ramps[i]
		rate := passage + 40*(0.92*road.Cells[ramp.cell].CriticalDensity-density)
		override := arrivals - 0.75*(0.9*ramp.Storage-min(road.Queue(i), ramp.Storage))*3600/told.PeriodSeconds
		road.Rates[i] = min(max(rate, override, 180), 1800)
	}
}
