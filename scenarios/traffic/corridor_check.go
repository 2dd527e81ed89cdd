package traffic

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	maxCells   = 2000
	maxMinutes = 7 * 24 * 60
)

type checker []error

func (c *checker) need(ok bool, format string, args ...any) bool {
	if !ok {
		*c = append(*c, fmt.Errorf(format, args...))
	}
	return ok
}

func (c *checker) profile(name string, p Profile) {
	sound := len(p) > 0
	for i := 0; sound && i < len(p); i++ {
		sound = len(p[i]) == 2 && p[i][1] >= 0 && p[i][1] <= 1e6 && (i == 0 || p[i][0] > p[i-1][0])
	}
	c.need(sound, "%s needs points [minute, vehicles an hour], in order of time and none negative", name)
}

func (p *Plant) cell(id string) int {
	return slices.IndexFunc(p.Cells, func(c Cell) bool { return c.ID == id })
}

func (p *Plant) sensor(id string) *Sensor {
	if i := slices.IndexFunc(p.Sensors, func(s Sensor) bool { return s.ID == id }); i >= 0 {
		return &p.Sensors[i]
	}
	return nil
}

// check lists every fault, and resolves the names.
func (c *Corridor) check() error {
	var faults checker
	p := &c.Plant
	if !faults.need(len(p.Cells) > 0 && len(p.Cells) <= maxCells && len(p.Ramps) <= maxCells && len(p.Sensors) <= 4*maxCells,
		"plant needs from 1 to %d cells, at most as many ramps, and at most %d sensors", maxCells, 4*maxCells) {
		return faults[0]
	}
	steps := c.told.PeriodSeconds / p.StepSeconds
	faults.need(p.StepSeconds >= 1 && steps >= 1 && steps == math.Trunc(steps), "plant.stepSeconds must be at least 1, and divide the topology's periodSeconds")
	faults.need(p.DurationMinutes > 0 && p.DurationMinutes <= maxMinutes, "plant.durationMinutes must be above 0 and at most %d", maxMinutes)
	faults.need(p.CapacityDrop >= 0 && p.CapacityDrop < 1 && p.ShoulderSlope >= 0 && p.ShoulderSlope <= 1, "plant.capacityDrop and plant.shoulderSlope are shares, from 0 to 1")
	faults.need(p.DropWidth > 0 && p.RampCapacity > 0, "plant.dropWidth and plant.rampCapacity must be above 0")
	faults.need(!slices.ContainsFunc(p.DayFactors, func(f float64) bool { return f < 0 || f > 100 }), "plant.dayFactors must be from 0 to 100")
	n := p.Noise
	noises := []float64{n.MainlineDemand, n.RampDemand, n.Count, n.Occupancy, n.Speed}
	faults.need(slices.Min(noises) >= 0 && slices.Max(noises) <= 1, "plant.noise has shares, from 0 to 1")
	faults.profile("plant.mainlineDemand", p.MainlineDemand)
	c.checkCells(&faults)
	c.checkRamps(&faults)
	c.checkSensors(&faults)
	if i := p.Incident; i != nil {
		faults.need(p.cell(i.Cell) >= 0 && i.CapacityFactor >= 0 && i.CapacityFactor <= 1, "plant.incident needs a cell of the plant, and a capacityFactor from 0 to 1")
	}
	return errors.Join(faults...)
}

func (c *Corridor) checkCells(faults *checker) {
	p := &c.Plant
	for i, cell := range p.Cells {
		faults.need(p.cell(cell.ID) == i, "two cells are called %q", cell.ID)
		faults.need(min(cell.LengthKm, cell.FreeSpeed, cell.Capacity, cell.CriticalDensity) > 0 && cell.JamDensity > cell.CriticalDensity,
			"cell %q needs a lengthKm, freeSpeed, capacity and criticalDensity above 0, and a greater jamDensity", cell.ID)
		faults.need(cell.ExitShare >= 0 && cell.ExitShare < 1, "cell %q needs an exitShare from 0 to below 1", cell.ID)
		faults.need(cell.FreeSpeed*p.StepSeconds/3600 <= cell.LengthKm*(1+1e-9), "traffic would cross the cell %q in less than a step; lengthen it, or lower stepSeconds", cell.ID)
	}
}

func (c *Corridor) checkRamps(faults *checker) {
	p := &c.Plant
	for i := range p.Ramps {
		r := &p.Ramps[i]
		r.cell = p.cell(r.Cell)
		faults.need(r.cell >= 0, "ramp %q is at the cell %q, which the plant lacks", r.ID, r.Cell)
		faults.need(!slices.ContainsFunc(p.Ramps[:i], func(o Ramp) bool { return o.Cell == r.Cell || o.ID == r.ID }), "ramp %q has the id or the cell of another", r.ID)
		faults.need(!r.Metered || r.Storage > 0 && r.FixedRate >= 0, "ramp %q is metered, so it needs a storage above 0, and no negative fixedRate", r.ID)
		faults.profile(fmt.Sprintf("the demand of ramp %q", r.ID), r.Demand)
	}
}

func (c *Corridor) checkSensors(faults *checker) {
	p := &c.Plant
	for i := range p.Sensors {
		s := &p.Sensors[i]
		s.cell, s.ramp = p.cell(s.Cell), slices.IndexFunc(p.Ramps, func(r Ramp) bool { return r.Cell == s.Cell })
		faults.need(s.ID != "" && p.sensor(s.ID) == s, "sensor %q needs an id of its own", s.ID)
		faults.need(s.cell >= 0, "sensor %q is at the cell %q, which the plant lacks", s.ID, s.Cell)
		if s.Kind != Mainline && s.Kind != OffRamp && faults.need(s.Kind == OnRamp || s.Kind == Queue, "sensor %q needs the kind mainline, offramp, onramp or queue", s.ID) {
			faults.need(s.ramp >= 0, "sensor %q is on a ramp, but its cell has none", s.ID)
		}
	}
	for _, r := range c.told.Ramps {
		passage := p.sensor(r.PassageSensor)
		faults.need(passage != nil && passage.Kind == OnRamp && passage.ramp >= 0 && p.Ramps[passage.ramp].Metered,
			"in the topology, the passageSensor of %q must be the plant's onramp sensor on a metered ramp", r.ID)
		faults.need(p.sensor(r.QueueSensor) != nil && p.sensor(r.Section.Density) != nil, "in the topology, the queueSensor and the density of %q must be sensors of the plant", r.ID)
	}
}
