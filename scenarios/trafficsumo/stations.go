package main

import (
	"slices"
	"time"

	"github.com/portent-cep/portent/scenarios/traffic"
)

// station makes readings of what SUMO says of a sensor's loops each second.
type station struct {
	sensor
	seconds []loopSecond
	// present has the vehicles of the second before, which have been counted.
	present                []string
	count, speeds, percent float64
}

type loopSecond struct {
	vehicles       []string
	speed, percent float64
}

type stations []*station

func newStations(sensors []sensor) (all stations) {
	for _, s := range sensors {
		all = append(all, &station{sensor: s, seconds: make([]loopSecond, len(s.Loops))})
	}
	return all
}

// sample asks about the last second, along with whatever t has gathered.
func (all stations) sample(t *traci) error {
	for _, s := range all {
		for i, loop := range s.Loops {
			t.texts(getLoop, vehicleIDs, loop, &s.seconds[i].vehicles)
			t.number(getLoop, meanSpeed, loop, &s.seconds[i].speed)
			t.number(getLoop, covered, loop, &s.seconds[i].percent)
		}
	}
	if err := t.send(); err != nil {
		return err
	}
	for _, s := range all {
		var present []string
		for _, second := range s.seconds {
			for _, vehicle := range second.vehicles {
				if !slices.Contains(s.present, vehicle) && !slices.Contains(present, vehicle) {
					s.count, s.speeds = s.count+1, s.speeds+max(0, second.speed)
				}
				present = append(present, vehicle)
			}
			s.percent += second.percent / float64(len(s.seconds))
		}
		s.present = present
	}
	return nil
}

// read gives what has been sampled since the last call.
func (all stations) read(at time.Time) (readings []traffic.Reading) {
	for _, s := range all {
		r := traffic.Reading{Time: at, Sensor: s.ID, Location: s.ID, Lane: s.Lane, Count: s.count, Speed: -1}
		if r.Occupancy = min(max(s.percent/100/countSeconds, 0), 1); s.count > 0 {
			r.Speed = 3.6 * s.speeds / s.count
		}
		readings = append(readings, r)
		s.count, s.speeds, s.percent = 0, 0, 0
	}
	return readings
}
