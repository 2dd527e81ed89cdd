// Package score is how a benchmark reports to scenarios/bench. Called with -json, a
// benchmark writes its rows to standard output and its progress to standard error.
// It exits 0 even if a target is missed, and 1 if outputs differ or a run fails.
package score

import (
	"encoding/json"
	"io"
	"slices"
)

// Row compares Portent with something else, on one piece of work and in one unit.
type Row struct {
	// Work and Beside name the row: "FireHose 2 from a file" and "the C++ reference".
	Work   string `json:"work"`
	Beside string `json:"beside"`
	// From is where the events came from, if the work is measured in several ways. Such
	// rows also make a table of their own, and one that is a Detail stands only there.
	From   string `json:"from,omitempty"`
	Detail bool   `json:"detail,omitempty"`
	// Unit follows a figure: "CPU ns an event", "events a second", "MB".
	Unit string `json:"unit"`
	// Rate says that a higher figure is better. Otherwise the figures are costs.
	Rate bool `json:"rate,omitempty"`
	// Portent and Other have a figure for each round, in the same order.
	Portent []float64 `json:"portent,omitempty"`
	Other   []float64 `json:"other,omitempty"`
	// Target is how many times as good as the other Portent is to be. So "at most
	// twice the cost" is 0.5. A row without a target has 0.
	Target float64 `json:"target,omitempty"`
	// Skipped says why the row has no figures: "no reference was given with -reference".
	Skipped string `json:"skipped,omitempty"`
}

// Spread is one figure over all rounds.
type Spread struct{ Median, Least, Most float64 }

// SpreadOf needs at least one value.
func SpreadOf(values []float64) Spread {
	sorted := slices.Sorted(slices.Values(values))
	last := len(sorted) - 1
	return Spread{(sorted[last/2] + sorted[(last+1)/2]) / 2, sorted[0], sorted[last]}
}

// Lead is how many times as good as the other Portent was. The ratio is taken within
// each round, so that a drift in the machine's speed touches both sides.
func (r Row) Lead() Spread {
	leads := make([]float64, len(r.Portent))
	for i, own := range r.Portent {
		if r.Rate {
			leads[i] = own / r.Other[i]
		} else {
			leads[i] = r.Other[i] / own
		}
	}
	return SpreadOf(leads)
}

// Met judges the median round.
func (r Row) Met() bool { return r.Skipped == "" && r.Lead().Median >= r.Target }

// Write writes rows as JSON Lines.
func Write(out io.Writer, rows ...Row) error {
	encoder := json.NewEncoder(out)
	for _, row := range rows {
		if err := encoder.Encode(row); err != nil {
			return err
		}
	}
	return nil
}
