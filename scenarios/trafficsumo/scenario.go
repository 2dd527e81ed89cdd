package main

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/scenarios/traffic"
)

//go:embed merge
var shipped embed.FS

const countSeconds, periodSeconds = 15, 60

// scenario is a folder's bridge.json, which ties SUMO's loops and signals to a topology.
type scenario struct {
	Config string
	// Netconvert has the arguments that build the road, if it is not built yet.
	Netconvert []string
	FreeSpeed  float64
	Sensors    []sensor
	Signals    []signal
	Topology   json.RawMessage

	dir     string
	network *epn.Network
}

// sensor is the induction loops of all lanes at one place.
type sensor struct {
	ID, Lane string
	Loops    []string
}

// signal is a traffic light of one link.
type signal struct {
	ID, PassageSensor string
	FixedRate         float64
	Alinea            *struct {
		Sensor, QueueSensor, QueueEdge string
		Occupancy, QueueLimit          float64
	}
}

// prepare copies a scenario into a folder, where SUMO may write, and builds it there.
func prepare(ctx context.Context, files fs.FS, dir string) (*scenario, error) {
	text, err := fs.ReadFile(files, "bridge.json")
	if err != nil {
		return nil, err
	}
	s := &scenario{dir: dir, FreeSpeed: 90}
	told := struct{ PeriodSeconds, CountSeconds, DensityPerOccupancy float64 }{periodSeconds, countSeconds, 250}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), s); err != nil {
		return nil, fmt.Errorf("bridge.json: %w", err)
	}
	if err := json.Unmarshal(s.Topology, &told); err != nil || told.PeriodSeconds != periodSeconds || told.CountSeconds != countSeconds {
		return nil, errors.New("bridge.json needs a topology, with a periodSeconds of 60 and a countSeconds of 15")
	}
	var rows []any
	for _, sensor := range s.Sensors {
		if len(sensor.Loops) == 0 {
			return nil, fmt.Errorf("bridge.json: the sensor %q has no loops", sensor.ID)
		}
		rows = append(rows, map[string]any{"sensorId": sensor.ID, "freeSpeed": s.FreeSpeed, "densityPerOccupancy": told.DensityPerOccupancy})
	}
	for _, signal := range s.Signals {
		if !slices.ContainsFunc(s.Sensors, func(sensor sensor) bool { return sensor.ID == signal.PassageSensor }) {
			return nil, fmt.Errorf("bridge.json: the passageSensor of the signal %q is not among the sensors", signal.ID)
		}
	}
	if s.network, err = traffic.Load(traffic.RulesFor(s.Topology, periodSeconds, rows)); err != nil {
		return nil, fmt.Errorf("bridge.json: %w", err)
	}
	if err := os.CopyFS(dir, files); err != nil || s.Netconvert == nil {
		return s, err
	}
	if said, err := s.command(ctx, "netconvert", s.Netconvert...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("netconvert: %w\n%s", err, said)
	}
	return s, nil
}

// command turns validation off, which would fetch schemas.
func (s *scenario) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, append(slices.Clone(args), "--xml-validation", "never")...)
	cmd.Dir = s.dir
	return cmd
}

// timeSpent adds up a run's trips in vehicle hours. Without the wait to depart, a queue outside the road would be free.
func (s *scenario) timeSpent(file string) (hours float64, err error) {
	var all struct {
		Trips []struct {
			Duration float64 `xml:"duration,attr"`
			Waited   float64 `xml:"departDelay,attr"`
		} `xml:"tripinfo"`
	}
	text, err := os.ReadFile(filepath.Join(s.dir, file))
	if err == nil {
		err = xml.Unmarshal(text, &all)
	}
	for _, trip := range all.Trips {
		hours += (trip.Duration + trip.Waited) / 3600
	}
	return hours, err
}
