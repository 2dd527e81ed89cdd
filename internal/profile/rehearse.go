package profile

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/agent"
)

// Trial is the timing of one size, beside what the smaller ones had predicted for it.
type Trial struct {
	Series int
	agent.Work
	// Predicted is 0 if nothing sound could be said.
	Predicted time.Duration
}

// Miss returns by what share of the timing the prediction was off.
func (t Trial) Miss() float64 { return math.Abs(float64(t.Predicted)/float64(t.Took) - 1) }

const (
	firstSeries = 100
	lastSeries  = 100_000
	// Each trial has half as many series again as the last, and so about twice the work.
	growth  = 1.5
	repeats = 5
)

// Rehearse times a rule on ever more made-up series, until one beat takes as long as longest.
func (b *Book) Rehearse(ctx context.Context, logic agent.Rehearsing, longest time.Duration, tell func(Trial)) error {
	// What is predicted comes from this run alone, so that no size has been seen before.
	var fresh Book
	for series, size := firstSeries, 0.0; series <= lastSeries; series = int(growth * float64(series)) {
		beat := logic.Rehearsal(series)
		trial := Trial{Series: series, Work: beat()}
		if trial.Size <= size {
			break // A limit on the window has been reached.
		}
		if predicted, trust := fresh.Predict(trial.Work); trust == Sound {
			trial.Predicted = predicted
		}
		var timings []time.Duration
		for range repeats {
			if err := ctx.Err(); err != nil {
				return err
			}
			began := time.Now()
			beat()
			timings = append(timings, max(1, time.Since(began)))
		}
		slices.Sort(timings)
		trial.Took, size = timings[repeats/2], trial.Size
		for range repeats {
			fresh.Learn(trial.Work, time.Now())
		}
		if tell(trial); trial.Took >= longest {
			break
		}
	}
	return b.Merge(fresh.Bytes())
}
