package engine

import "github.com/portent-cep/portent/engine/internal/plan"

// level is units that do not feed each other, so that all their lanes can run at once.
type level struct {
	units []*unit
	lanes []*lane
	// lastWork foretells the next round's timers, which no stream shows.
	lastWork int
	derived  [][]*step
}

func newLevel(e *Engine, planned []*plan.Unit, shards int) *level {
	v := &level{}
	for _, p := range planned {
		u := newUnit(e, p, shards)
		v.units, v.lanes = append(v.units, u), append(v.lanes, u.lanes...)
	}
	return v
}

// Less work than worthSharing is done before another goroutine has woken.
const worthSharing = 256

// run returns what the level derives from a stream, and from its timers that are due by until.
func (v *level) run(stream []*step, until int64, workers int) ([]*step, error) {
	if len(stream)+v.lastWork < worthSharing {
		workers = 1
	}
	for _, u := range v.units {
		if u.stream = stream; u.Rules[0].Sheds {
			u.stream = u.lanes[0].engine.shedder.sift(stream, u.Rules[0].Name)
		}
	}
	if err := inParallel(workers, v.lanes, func(l *lane) { l.route(l.unit.stream) }); err != nil {
		return nil, err
	}
	if err := v.runLanes(until, workers); err != nil {
		return nil, err
	}
	for _, u := range v.units {
		u.settleStamps()
	}
	v.lastWork, v.derived = 0, v.derived[:0]
	for _, l := range v.lanes {
		v.lastWork += l.fired + len(l.derived)
		v.derived = append(v.derived, l.derived)
	}
	return merge(v.derived...), nil
}

func (v *level) runLanes(until int64, workers int) error {
	if remote := v.lanes[0].engine.remote; remote != nil {
		return remote.run(v.lanes, until, workers)
	}
	return inParallel(workers, v.lanes, func(l *lane) { l.run(until) })
}
