package backtest

import (
	"errors"
	"math"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
)

// Side is how the run of one network reports to the comparison. An error from a method ends the run.
type Side struct {
	// Network is the one to run.
	Network *epn.Network
	Draft   bool

	from, to int64
	maker    *maker
	// alerts wait to be paired. All that come before known have been taken.
	alerts []*alert
	known  position
	began  int64

	// Once a side is fed, it would run its clock to end, and runs it to target when it is next resumed.
	fed         bool
	end, target int64

	yield  func(struct{}) bool
	resume func() (struct{}, bool)
	err    error
}

// position is a place in a side's output.
type position struct {
	time  int64
	input uint64
}

func (p position) less(other position) bool {
	return p.time < other.time || p.time == other.time && p.input < other.input
}

func newSide(network *epn.Network, draft bool, from, to int64) *Side {
	return &Side{
		Network: network, Draft: draft, from: from, to: to, maker: newMaker(open(network), draft),
		known: position{time: math.MinInt64}, began: math.MaxInt64,
	}
}

// Title names the side in a message.
func (s *Side) Title() string {
	if s.Draft {
		return "the draft"
	}
	return "the current rules"
}

// Saw notes the time of an input, of which the earliest is where the comparison begins.
func (s *Side) Saw(at int64) { s.began = min(s.began, at) }

// Take is called by an engine's Emit.
func (s *Side) Take(e *engine.Engine, derived []*epn.Event) error {
	for i, origin := range backstage.Of(e).Origins(derived) {
		d := (*event.Event)(derived[i])
		at := position{d.Get(event.DetectionSlot).Int(), origin.Input}
		s.Saw(at.time)
		if s.reach(at); s.from <= at.time && at.time < s.to {
			s.alerts = append(s.alerts, s.maker.alert(d, origin.Rule, at))
		}
	}
	return s.pause()
}

// Rest gives the other side its turn, between two calls to an engine.
func (s *Side) Rest(e *engine.Engine) error {
	if e != nil {
		if now, ok := e.Now(); ok {
			s.reach(position{time: now.UnixMilli()})
		}
	}
	return s.pause()
}

// Finish follows the input, and never returns nil. It runs the clock on to the end that
// this side or the other asks for, whichever is later. The engine is nil if the network is stopped.
func (s *Side) Finish(e *engine.Engine, end int64, emit engine.Emit) error {
	s.end, s.target = end, s.known.time
	if e != nil {
		if now, ok := e.Now(); ok {
			s.target = now.UnixMilli()
		}
	}
	for s.end = max(s.end, s.target); ; {
		if s.target > math.MinInt64 {
			s.reach(position{time: s.target + 1})
		}
		s.fed = true
		if err := s.pause(); err != nil {
			return err
		}
		if s.fed = false; e != nil {
			if err := e.AdvanceTo(time.UnixMilli(s.target), emit); err != nil {
				return err
			}
		}
	}
}

func (s *Side) reach(at position) {
	if s.known.less(at) {
		s.known = at
	}
}

// ErrOver ends a run that the comparison has no more use for.
var ErrOver = errors.New("the comparison is over")

func (s *Side) pause() error {
	if !s.yield(struct{}{}) {
		return ErrOver
	}
	return nil
}
