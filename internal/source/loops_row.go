package source

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/portent-cep/portent/internal/event"
)

// loopRow is a row of a loopForm on its way to being an event.
type loopRow struct {
	fields    []string
	sensors   Sensors
	eventType *event.Type
	values    map[string]any
	fault     error
	// decimalComma is set if the delimiter is something else.
	decimalComma bool
}

func (r *loopRow) has(attribute string) bool {
	_, has := r.eventType.Slot(attribute)
	return has
}

func (r *loopRow) set(attribute string, value any) {
	if x, isNumber := value.(float64); isNumber && math.IsNaN(x) {
		value = nil
	}
	if r.has(attribute) {
		r.values[attribute] = value
	}
}

// number gives NaN for null.
func (r *loopRow) number(column int, name string) float64 {
	if column >= len(r.fields) || r.fields[column] == "" || r.fields[column] == `\N` {
		return math.NaN()
	}
	text := r.fields[column]
	if r.decimalComma {
		text = strings.Replace(text, ",", ".", 1)
	}
	x, ok := event.ParseDouble(text)
	if (!ok || math.IsInf(x, 0)) && r.fault == nil {
		r.fault = fmt.Errorf("field %d, the %s, is not a number", column+1, name)
	}
	return x
}

func (r *loopRow) setTime(text string) {
	if strings.TrimSpace(text) == "" {
		r.fault = errors.New("the row has no time")
	}
	r.set("OccurrenceTime", text)
	r.set("timestamp", text)
}

func (r *loopRow) aimsun() error {
	id := sensorID(r.fields[1])
	if r.sensors != nil {
		sensor, listed := r.sensors[id]
		if !listed {
			return errUnlisted
		}
		r.set("location", sensor[0])
		r.set("dmPartition", sensor[1])
		r.set("lane", sensor[2])
	}
	r.setTime(r.fields[0])
	r.set("sensorId", id)
	r.set("average_speed", r.number(2, "speed"))
	cars, trucks, density := r.number(3, "count of cars"), r.number(4, "count of trucks"), r.number(5, "density")
	r.set("average_flow", cars+trucks)
	r.set("density", density)
	const carMetres, truckMetres = 4, 7.5
	covered := density / (1000 / ((carMetres*cars + truckMetres*trucks) / (cars + trucks)))
	if cars+trucks == 0 || covered < 0.001 {
		covered = 0
	}
	r.set("average_density", covered)
	r.set("average_occupancy", r.number(8, "occupancy")/100)
	return r.fault
}

func (r *loopRow) grenoble() error {
	r.setTime(r.fields[0] + " " + r.fields[1])
	r.set("location", r.fields[2])
	r.set("lane", r.fields[3])
	for i, name := range []string{"occupancy", "vehicles", "median_speed", "average_speed"} {
		r.set(name, r.number(4+i, name))
	}
	r.histogram("speed_histogram", 8, 20)
	r.histogram("length_histogram", 28, 100)
	return r.fault
}

func (r *loopRow) histogram(name string, first, size int) {
	if !r.has(name) {
		return
	}
	counts := make([]float64, size)
	for i := range counts {
		if x := r.number(first+i, name); !math.IsNaN(x) {
			counts[i] = x
		}
	}
	r.set(name, counts)
}
