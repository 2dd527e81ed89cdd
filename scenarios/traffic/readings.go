package traffic

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"time"
)

// The kinds of Sensor, which are the lanes of their readings.
const (
	Mainline = "mainline"
	OffRamp  = "offramp"
	OnRamp   = "onramp"
	Queue    = "queue"
)

// Reading is an input event of rules/traffic.json.
type Reading struct {
	Time      time.Time `json:"OccurrenceTime"`
	Sensor    string    `json:"sensorId"`
	Location  string    `json:"location"`
	Partition string    `json:"dmPartition,omitempty"`
	Lane      string    `json:"lane"`
	Count     float64   `json:"average_flow"`
	Occupancy float64   `json:"average_occupancy"`
	Speed     float64   `json:"average_speed"`
}

func (r *Reading) event() []byte {
	text, _ := json.Marshal(struct { // The plant has passed its checks, so every number is finite.
		Name string
		*Reading
	}{"AverageDensityAndSpeedPerLocation", r})
	return text
}

// Lines returns readings as JSON Lines.
func Lines(readings []Reading) (text []byte) {
	for i := range readings {
		text = append(append(text, readings[i].event()...), '\n')
	}
	return text
}

// Mean averages those of one sensor.
func Mean(readings []Reading, sensor string) (count, occupancy float64) {
	n := 0.0
	for _, r := range readings {
		if r.Sensor == sensor {
			n, count, occupancy = n+1, count+r.Count, occupancy+r.Occupancy
		}
	}
	return count / max(1, n), occupancy / max(1, n)
}

// loops reads a road's sensors.
type loops struct {
	road  *Road
	told  *topology
	start time.Time
	// random is nil without noise, and blank has each sensor's reading without its numbers.
	random *rand.Rand
	blank  []Reading
}

func newLoops(c *Corridor, road *Road, start time.Time) *loops {
	l := &loops{road: road, told: &c.told, start: start.UTC()}
	if road.random != nil {
		l.random = rand.New(rand.NewPCG(road.run, 2))
	}
	for _, s := range c.Plant.Sensors {
		reading := Reading{Sensor: s.ID, Location: s.Cell, Lane: s.Kind}
		if s.Kind == OnRamp || s.Kind == Queue {
			reading.Location = c.Plant.Ramps[s.ramp].ID
		}
		for _, r := range c.told.Ramps {
			if s.ID == r.QueueSensor || s.ID == r.PassageSensor || s.ID == r.Section.Density {
				reading.Location, reading.Partition = cmp.Or(r.Location, r.ID), r.DMPartition
			}
		}
		l.blank = append(l.blank, reading)
	}
	return l
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// now is the end of the road's last step.
func (l *loops) now() time.Time {
	return l.start.Add(time.Duration(l.road.steps) * seconds(l.road.StepSeconds))
}

// endsPeriod reports whether that step was a period's last.
func (l *loops) endsPeriod() bool {
	return l.road.steps%int(l.told.PeriodSeconds/l.road.StepSeconds) == 0
}

// read returns what each sensor saw in the last step, stamped with its middle.
func (l *loops) read() []Reading {
	const rampSpeed, standing = 50, 0.6
	r, readings := l.road, make([]Reading, len(l.blank))
	for i, s := range r.Sensors {
		cell, exits := r.cells[s.cell], r.Cells[s.cell].ExitShare
		flow, speed := exits*cell.out, float64(rampSpeed)
		switch s.Kind {
		case OnRamp:
			flow = r.ramps[s.ramp].flow
		case Queue:
			flow = r.ramps[s.ramp].entering
		}
		occupancy := flow / rampSpeed / l.told.DensityPerOccupancy
		if s.Kind == Mainline {
			flow, speed, occupancy = (1-exits)*cell.out, r.speed(s.cell), cell.before/l.told.DensityPerOccupancy
		} else if s.Kind == Queue && r.Ramps[s.ramp].Metered && r.Queue(s.ramp) >= 0.95*r.Ramps[s.ramp].Storage {
			occupancy = standing
		}
		reading := &readings[i]
		*reading = l.blank[i]
		reading.Time = l.now().Add(-seconds(r.StepSeconds / 2))
		reading.Count = flow * l.told.CountSeconds / 3600 * scaled(l.random, r.Noise.Count)
		reading.Occupancy = min(1, occupancy*scaled(l.random, r.Noise.Occupancy))
		reading.Speed = speed * scaled(l.random, r.Noise.Speed)
	}
	return readings
}
