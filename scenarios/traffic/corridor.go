// Package traffic simulates a freeway with metered on-ramps by the cell transmission model, and
// closes the loop with rules/traffic.json, in this process or on a server.
// Its units are kilometres, hours and vehicles.
package traffic

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Corridor is a road as it really is, and what the decision agents are told of it.
type Corridor struct {
	Name, Description string
	Plant             Plant
	// Topology is that of a RampMetering rule.
	Topology json.RawMessage
	told     topology
}

// Plant is the truth, which only the simulator knows.
type Plant struct {
	StepSeconds, DurationMinutes float64
	// Past the critical density a cell loses CapacityDrop of its capacity, over DropWidth of that
	// density. Below it, flow nears capacity with the ShoulderSlope.
	CapacityDrop, DropWidth, ShoulderSlope float64
	RampCapacity                           float64
	DayFactors                             []float64
	Cells                                  []Cell
	MainlineDemand                         Profile
	Ramps                                  []Ramp
	Sensors                                []Sensor
	Noise                                  struct{ MainlineDemand, RampDemand, Count, Occupancy, Speed float64 }
	Incident                               *Incident
}

// Cell is a stretch of the road, at whose end ExitShare of the traffic leaves.
type Cell struct {
	ID                                                                    string
	LengthKm, FreeSpeed, Capacity, CriticalDensity, JamDensity, ExitShare float64
}

// Ramp is an on-ramp.
type Ramp struct {
	ID, Cell           string
	Metered            bool
	Demand             Profile
	Storage, FixedRate float64
	cell               int
}

// Sensor is a loop of the kind mainline, offramp, onramp or queue.
type Sensor struct {
	ID, Kind, Cell string
	// ramp is the cell's, or -1.
	cell, ramp int
}

// Incident leaves a cell a share of its capacity for a while.
type Incident struct {
	Cell                                 string
	StartMinute, Minutes, CapacityFactor float64
}

// Profile is points of a minute and a demand, with straight lines between them.
type Profile [][]float64

func (p Profile) at(minute float64) float64 {
	for i, next := range p {
		if minute < next[0] && i > 0 {
			last := p[i-1]
			return last[1] + (next[1]-last[1])*(minute-last[0])/(next[0]-last[0])
		} else if minute < next[0] {
			return next[1]
		}
	}
	return p[len(p)-1][1]
}

// topology is as much of one as the simulator needs.
type topology struct {
	PeriodSeconds, CountSeconds, DensityPerOccupancy float64
	Ramps                                            []struct {
		ID, Location, DMPartition, QueueSensor, PassageSensor string
		Section                                               struct{ Density string }
	}
}

//go:embed corridors
var shipped embed.FS

// Usual names the corridor whose topology rules/traffic.json has.
const Usual = "rocade-sud"

// Shipped lists the corridors that Open knows by name.
func Shipped() (names []string) {
	entries, _ := fs.ReadDir(shipped, "corridors")
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".json"))
	}
	return names
}

// Open returns a shipped corridor.
func Open(name string) (*Corridor, error) {
	file, err := shipped.Open("corridors/" + name + ".json")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file)
}

const maxCorridorSize = 8 << 20

// Read reads and checks a corridor. Its topology is checked with the network that Load makes of it.
func Read(file io.Reader) (*Corridor, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxCorridorSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxCorridorSize {
		return nil, errors.New("a corridor's file may have 8 MiB")
	}
	c := &Corridor{told: topology{PeriodSeconds: 60, CountSeconds: 15, DensityPerOccupancy: 250}}
	if err := json.Unmarshal(text, c); err != nil {
		return nil, located(text, err)
	}
	if c.Topology == nil {
		return nil, errors.New(`a corridor needs a "plant" and a "topology"`)
	}
	if err := json.Unmarshal(c.Topology, &c.told); err != nil {
		return nil, fmt.Errorf("topology: %w", located(nil, err))
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	return c, nil
}

func located(text []byte, err error) error {
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("%s cannot be of the JSON type %s", cmp.Or(wrong.Field, "a corridor"), wrong.Value)
	}
	return err
}
