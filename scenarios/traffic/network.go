package traffic

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/rules"
)

// Rules returns rules/traffic.json with the corridor's topology and period, and the places and free speeds of its loops.
func (c *Corridor) Rules() []byte {
	var rows []any
	starts := []float64{0}
	for i, cell := range c.Plant.Cells {
		starts = append(starts, math.Round(1000*(starts[i]+cell.LengthKm))/1000)
	}
	for _, s := range c.Plant.Sensors {
		cell := c.Plant.Cells[s.cell]
		row := object{"sensorId": s.ID, "lane": s.Kind, "km": starts[s.cell], "freeSpeed": cell.FreeSpeed, "densityPerOccupancy": c.told.DensityPerOccupancy}
		switch s.Kind {
		case Mainline:
			row["lengthKm"] = cell.LengthKm
		case OffRamp:
			row["km"] = starts[s.cell+1]
		}
		rows = append(rows, row)
	}
	return RulesFor(c.Topology, c.told.PeriodSeconds, rows)
}

type object = map[string]any

// RulesFor returns rules/traffic.json with another topology, whose period is given, and other rows in the table Loops.
func RulesFor(topology json.RawMessage, periodSeconds float64, loops []any) []byte {
	var file struct {
		EPN object `json:"epn"`
	}
	// The file is embedded, and tests run what is made of it.
	source, _ := fs.ReadFile(rules.Files(), "traffic.json")
	_ = json.Unmarshal(source, &file)
	file.EPN["tables"].([]any)[0].(object)["rows"] = loops
	for _, item := range file.EPN["epas"].([]any) {
		switch rule := item.(object); rule["name"] {
		case "Averages":
			rule["window"].(object)["duration"] = math.Round(1000 * periodSeconds)
		case "Trends", "Overflow":
			rule["within"] = math.Round(2500 * periodSeconds)
		case "Metering":
			rule["topology"] = topology
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(file)
	return []byte(text.String())
}

// Load returns the network of some rules, or their errors.
func Load(source []byte) (*epn.Network, error) {
	network, problems := epn.Load(source, agents.Builtin(), decision.Kinds())
	var errs []error
	for _, p := range problems {
		// The lines are those of a text that was made here, so only the path tells the user anything.
		if _, path, found := strings.Cut(p.Path, ".topology"); found && !p.Warning {
			errs = append(errs, fmt.Errorf("topology%s: %s", path, p.Message))
		} else if !p.Warning {
			errs = append(errs, fmt.Errorf("%s: %s", p.Path, p.Message))
		}
	}
	return network, errors.Join(errs...)
}

// settling is how long after a period's end the agents have decided.
const settling = 10 * time.Millisecond

const action = "UpdateMeteringRateAction"

// Controller is a network on the real engine, which sees nothing but readings.
type Controller struct {
	network *epn.Network
	engine  *engine.Engine
	fault   error
}

// NewController starts a network cold.
func NewController(network *epn.Network) *Controller {
	c := &Controller{network: network}
	c.engine = engine.New(network, engine.Options{Shards: 1, OnFault: func(f engine.Fault) {
		c.fault = errors.Join(c.fault, fmt.Errorf("the rule %s failed: %s", f.Rule, f.Message))
	}})
	return c
}

// Decide takes the readings of the period that ends at a time, and returns all that is derived by then.
func (c *Controller) Decide(readings []Reading, end time.Time) (derived []*epn.Event, err error) {
	batch := make([]*epn.Event, len(readings))
	for i := range readings {
		if batch[i], err = c.network.ParseEvent(readings[i].event()); err != nil {
			return nil, err
		}
	}
	keep := func(events []*epn.Event) error {
		derived = append(derived, events...)
		return nil
	}
	if _, err = c.engine.Apply(batch, keep); err == nil {
		err = c.engine.AdvanceTo(end.Add(settling), keep)
	}
	return derived, errors.Join(err, c.fault)
}

// RateIn returns the rate that an event commands, if it is an action, with its ramp's passage loop.
func RateIn(e *epn.Event) (sensor string, rate float64, ok bool) {
	if e.Name() != action {
		return "", 0, false
	}
	return get[string](e, "sensorId"), get[float64](e, "rate"), true
}

func get[T any](e *epn.Event, attribute string) T {
	value, _ := e.Get(attribute)
	typed, _ := value.(T)
	return typed
}

// obey sets the rate of the metered ramp that has a sensor, if there is one.
func (r *Road) obey(sensor string, rate float64) {
	if s := r.sensor(sensor); s != nil && s.ramp >= 0 && r.Ramps[s.ramp].Metered {
		r.Rates[s.ramp] = max(0, rate)
	}
}
