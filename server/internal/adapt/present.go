package adapt

import (
	"slices"
	"time"
)

// present is what the last few samples say of a network apart from its beats, with one bad second left out.
type present struct {
	// writing is the journal's part of the latency, rest the engine's, and travel the part of the lag before arrival. All are milliseconds.
	writing, rest, travel float64
	// events is the share of the engine's time that all the events which come would take.
	events float64
	// fallsBehind is set while a backlog grows, here or before the network.
	fallsBehind bool
}

const (
	// window is how many samples make the present.
	window = 5
	// Past saturated, a latency is mostly that of a backlog.
	saturated = 0.9
)

func (s *subject) present() (p present) {
	recent := s.recent[max(0, len(s.recent)-window):]
	var writing, rest, travel []float64
	var offered, handled float64
	var length, worked time.Duration
	for i, r := range recent {
		beats, longest := time.Duration(0), time.Duration(0)
		for _, b := range r.stretch.Beats {
			beats, longest = beats+b.Took, longest+b.Largest.Took
		}
		offered, handled = offered+float64(r.stretch.Offered), handled+float64(r.stretch.Handled)
		length, worked = length+r.stretch.Length, worked+max(0, r.stretch.Worked-beats)
		if r.stretch.Latency == 0 || r.Busy >= saturated || i > 0 && recent[i-1].Busy >= saturated {
			continue
		}
		writing, rest = append(writing, millis(r.stretch.Writing)), append(rest, max(0, millis(r.stretch.Latency-r.stretch.Writing-longest)))
		if r.Lag != nil {
			travel = append(travel, max(0, *r.Lag-millis(r.stretch.Latency)))
		}
	}
	if len(recent) == 0 {
		return p
	}
	p.writing, p.rest, p.travel = median(writing), median(rest), median(travel)
	// The pressure is how many times as much comes as gets done.
	pressure := 1.0
	if handled > 0 {
		pressure = offered / handled
	}
	if first, last := recent[0], recent[len(recent)-1]; s.service().Lag > 0 && first.Lag != nil && last.Lag != nil && len(travel) < len(recent)/2 {
		// A topic hands over only what is asked for, but the lag shows what is left there.
		pressure = max(pressure, 1/max(0.1, 1-(*last.Lag-*first.Lag)/millis(last.Time.Sub(first.Time))))
	}
	const rounding = 1.05
	p.events, p.fallsBehind = pressure*worked.Seconds()/max(length, time.Millisecond).Seconds(), pressure > rounding && s.Busy >= saturated
	return p
}

// median takes the lower of two middle values, and 0 for none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
