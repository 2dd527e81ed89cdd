package traffic

import (
	"math"
	"slices"
	"time"

	"github.com/portent-cep/portent/epn"
)

// A forecast comes true if its loop's cell breaks down within horizon.
const horizon = 10 * time.Minute

// Scores set what the network said against what the road really did, over all runs.
type Scores struct {
	// Breakdowns counts the times that a cell with a loop fell below 0.6 of its free speed, having been above 0.75.
	Breakdowns int `json:"breakdowns"`
	// Forecasts has those of congestion, by their least certainty.
	Forecasts []ForecastScore `json:"forecasts"`
	// QueueError is the root mean square error of the estimated queues, in vehicles.
	QueueError float64 `json:"queueError"`
}

// ForecastScore judges the forecasts of at least some certainty.
type ForecastScore struct {
	Certainty float64 `json:"certainty"`
	Count     int     `json:"count"`
	// Precision is the share that came true, and Recall the share of breakdowns that had one.
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	// Late is the share that were made when the cell had already broken down, and so did not come true.
	Late float64 `json:"late"`
	// LeadMinutes is the median time from the first such forecast to its breakdown.
	LeadMinutes float64 `json:"leadMinutes"`
}

type forecast struct {
	at        time.Time
	certainty float64
	late      bool
}

// history is one sensor's.
type history struct {
	jammed     bool
	breakdowns []time.Time
	forecasts  []forecast
}

// judge follows one run.
type judge struct {
	road            *Road
	sensors         map[string]*history
	squares, queues float64
}

func newJudge(road *Road) *judge {
	j := &judge{road: road, sensors: map[string]*history{}}
	for _, s := range road.Sensors {
		j.sensors[s.ID] = &history{}
	}
	return j
}

func (j *judge) watch(now time.Time) {
	for _, s := range j.road.Sensors {
		if s.Kind != Mainline {
			continue
		}
		switch h, ratio := j.sensors[s.ID], j.road.speed(s.cell)/j.road.Cells[s.cell].FreeSpeed; {
		case ratio < 0.6 && !h.jammed:
			h.jammed, h.breakdowns = true, append(h.breakdowns, now)
		case ratio > 0.75:
			h.jammed = false
		}
	}
}

func (j *judge) hear(e *epn.Event) {
	switch e.Name() {
	case "PredictedCongestion":
		if h := j.sensors[get[string](e, "sensorId")]; h != nil {
			h.forecasts = append(h.forecasts, forecast{e.Time(), get[float64](e, "Certainty"), h.jammed})
		}
	case "AggregatedQueueLength":
		if s := j.road.sensor(get[string](e, "sensorId")); s != nil && s.ramp >= 0 {
			miss := get[float64](e, "queueLength") - min(j.road.Queue(s.ramp), j.road.Ramps[s.ramp].Storage)
			j.squares, j.queues = j.squares+miss*miss, j.queues+1
		}
	}
}

func score(judges []*judge) *Scores {
	var histories []*history
	scores, squares, queues := &Scores{}, 0.0, 0.0
	for _, j := range judges {
		squares, queues = squares+j.squares, queues+j.queues
		for _, h := range j.sensors {
			histories, scores.Breakdowns = append(histories, h), scores.Breakdowns+len(h.breakdowns)
		}
	}
	scores.QueueError = math.Sqrt(squares / max(1, queues))
	for _, least := range []float64{0, 0.5} {
		scores.Forecasts = append(scores.Forecasts, scoreForecasts(histories, least, scores.Breakdowns))
	}
	return scores
}

func scoreForecasts(histories []*history, least float64, breakdowns int) ForecastScore {
	foretells := func(f forecast, breakdown time.Time) bool {
		lead := breakdown.Sub(f.at)
		return f.certainty >= least && !f.late && lead > 0 && lead <= horizon
	}
	s, right, late := ForecastScore{Certainty: least}, 0, 0
	var leads []float64
	for _, h := range histories {
		for _, f := range h.forecasts {
			if f.certainty >= least {
				if s.Count++; f.late {
					late++
				}
			}
			if slices.ContainsFunc(h.breakdowns, func(b time.Time) bool { return foretells(f, b) }) {
				right++
			}
		}
		for _, b := range h.breakdowns {
			if first := slices.IndexFunc(h.forecasts, func(f forecast) bool { return foretells(f, b) }); first >= 0 {
				leads = append(leads, b.Sub(h.forecasts[first].at).Minutes())
			}
		}
	}
	s.Late = float64(late) / float64(max(1, s.Count))
	if slices.Sort(leads); len(leads) > 0 {
		s.Precision, s.Recall, s.LeadMinutes = float64(right)/float64(s.Count), float64(len(leads))/float64(breakdowns), leads[len(leads)/2]
	}
	return s
}
