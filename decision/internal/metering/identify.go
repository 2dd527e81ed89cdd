package metering

import (
	"github.com/portent-cep/portent/decision/internal/estimate"
	"github.com/portent-cep/portent/decision/internal/saved"
)

// refitPeriods is the longest that a diagram goes without a fit.
const refitPeriods = 30

// identifier gathers the points of a merge's fundamental diagram, and says when to fit it.
type identifier struct {
	// shelved has the bins from before an incident, while closed is set.
	bins, shelved estimate.Bins
	closed        bool
	fitIn         int64
}

// hear reports whether a detection calls for a fit.
func (i *identifier) hear(d *Detection) bool {
	switch {
	case d.Kind == Incident && d.Certainty >= likelyIncident:
		if !i.closed {
			i.shelved, i.closed = i.bins, true
		}
		i.bins = nil
	case d.Kind == CongestionClear && i.closed:
		// The lanes have reopened, and what was learnt meanwhile is of another road.
		i.bins, i.shelved, i.closed = i.shelved, nil, false
		i.fitIn = 0
	}
	return d.Kind == Congestion || d.Kind == Incident || d.Kind == Forecast && d.Certainty >= likelyForecast
}

func (i *identifier) pass(f saved.Form) {
	i.bins.Pass(f)
	i.shelved.Pass(f)
	f.Bools(&i.closed)
	f.Ints(&i.fitIn)
}
