package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/backtest"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

// Backtest replays the journal through the current rules and a draft, beside the live network. Both
// start with empty windows, so that what the two share gives the same alerts. After patience it returns what it has.
func (n *Network) Backtest(ctx context.Context, draft *epn.Network, options backtest.Options, patience time.Duration) (*backtest.Result, error) {
	now := time.Now()
	v := n.view.Load()
	t := &trial{network: n, view: v, now: now.UnixMilli(), to: math.MaxInt64, reach: backtest.Reach(v.rules.Model(), (&Rules{Network: draft}).Model())}
	if options.To != nil {
		t.to = *options.To
	}
	ctx, cancel := context.WithDeadlineCause(ctx, now.Add(patience), errTimeUp)
	defer cancel()
	origin, err := n.openShadow(ctx, t.earlyEnough(options.From), t.engineOptions(nil), nil)
	if err != nil {
		return nil, err
	}
	defer origin.close()
	t.origin, origin.engine = origin, nil

	result, err := backtest.Compare(v.rules.Network, draft, options, t.run)
	if stopped, ok := errors.AsType[stoppedError](err); ok {
		result.Warnf("the replay ended early, since %v", stopped)
	} else if errors.Is(err, errTimeUp) {
		advice := "ask again from where it got to"
		if result.From == "" {
			advice = "it had not reached the range, so try the events as a file"
		}
		result.Warnf("the replay was ended after %s; %s", document.FormatDuration(patience.Milliseconds()), advice)
	} else if err != nil {
		return nil, err
	}
	t.describe(result, options.From)
	return result, nil
}

var errTimeUp = errors.New("the time is up")

// stoppedError is what made one side's engine fail.
type stoppedError struct{ error }

// trial is one backtest.
type trial struct {
	network *Network
	// view is the network as it was at now.
	view    *view
	now, to int64
	reach   int64
	// origin keeps the journal from being pruned, and has the state from which both sides begin.
	origin *shadow
	sides  []*trialSide
}

// reached is the latest time of the current rules' clock that a state has had any part of.
func (t *trial) reached(then *state) mark {
	if t.view.rules.OnEventClock() {
		if then.Clock.Set && then.Clock.Time > then.Latest.Time {
			return then.Clock
		}
		return then.Latest
	}
	return mark{then.Position > 0, then.At}
}

func (t *trial) earlyEnough(from *int64) origin {
	warmUp := t.reach
	if warmUp == agent.Never {
		warmUp = backtest.LongestReach
	}
	return func(then *state) bool {
		reached := t.reached(then)
		return from != nil && reached.Set && reached.Time < *from-warmUp
	}
}

func (t *trial) engineOptions(onFault func(engine.Fault)) func(*Rules) engine.Options {
	// An engine cannot be interrupted while its timers derive nothing.
	limits := t.network.config.Limits
	limits.ClockJump = cmp.Or(limits.ClockJump, 10*maxRepeats)
	return func(*Rules) engine.Options { return engine.Options{Shards: 1, Limits: limits, OnFault: onFault} }
}

const maxTrialFaults = 20

func (t *trial) describe(result *backtest.Result, from *int64) {
	result.Journal = &backtest.Journal{Version: t.view.Version, Warm: true}
	began := t.reached(&t.origin.state)
	if began.Set {
		result.WarmedFrom = event.FormatDate(began.Time)
	}
	switch {
	case t.origin.Inputs == 0:
	case t.reach == agent.Never:
		result.Warm = false
		result.Warnf("a rule's windows have no bound, and the replay has only the events after %s", result.WarmedFrom)
	case from == nil && t.reach > 0 || from != nil && began.Time >= *from-t.reach:
		result.Warm = false
		result.Warnf("the journal has only the events after %s, and the rules look back %s; until that has passed both may miss alerts",
			result.WarmedFrom, document.FormatDuration(t.reach))
	}
	for _, s := range t.sides {
		if s.refused > 0 {
			result.Warnf("%s refused %d of the records that were replayed", s.Title(), s.refused)
		}
		for _, f := range s.faults[:min(len(s.faults), maxTrialFaults)] {
			result.Warnf("in %s, rule %q had a fault at %s: %s", s.Title(), f.Rule, event.FormatDate(f.Time.UnixMilli()), f.Message)
		}
	}
}

// trialSide is a machine that keeps its rules, whatever the journal says.
type trialSide struct {
	*backtest.Side
	*machine
	refused int
	faults  []engine.Fault
}

var errPastRange = errors.New("past the range")

func (t *trial) run(side *backtest.Side) error {
	s := &trialSide{Side: side}
	t.sides = append(t.sides, s)
	s.machine = t.network.newMachine(t.engineOptions(func(f engine.Fault) { s.faults = append(s.faults, f) }), func(derived []*epn.Event) error {
		if err := side.Take(s.engine, derived); err != nil {
			return interrupted{err}
		}
		return t.origin.interruption()
	})
	s.state, s.rules = t.origin.state, &Rules{Network: side.Network}
	s.Failure, s.Clock, s.Dials = "", mark{}, nil
	s.tables, _ = s.tables.For(s.rules.Model().Tables)
	err := t.network.replay(s.Position+1, t.view.Position, func(e *entry) error {
		if s.Clock.Set && s.Clock.Time >= t.to {
			return errPastRange
		}
		if err := s.take(e); err != nil {
			return err
		}
		return cmp.Or(side.Rest(s.engine), t.origin.interruption())
	})
	if err == nil || errors.Is(err, errPastRange) {
		end := int64(math.MinInt64)
		if !s.rules.OnEventClock() {
			end = t.now
		}
		if err = side.Finish(s.engine, end, s.emit); !errors.Is(err, errInterrupted) {
			err = s.stopped(err)
		}
	}
	return t.origin.cause(err)
}

func (s *trialSide) take(e *entry) error {
	if s.engine == nil && (!s.Stopped || e.Kind == kindRules) {
		latest := s.Latest
		if s.At = e.At; s.Stopped {
			latest = mark{}
		}
		if err := s.startAfresh(); err != nil {
			return err
		}
		s.Latest = latest
	}
	var prepared *preparation
	switch e.Kind {
	case kindEvents:
		prepared = decode(e, s.rules)
		s.see(e, prepared)
	case kindTable:
		return s.followTable(e)
	case kindClock, kindTick, kindStop, kindStart:
	default:
		return nil
	}
	out, err := s.apply(e, prepared)
	if s.refused += out.receipt.Refused; s.Failure != "" {
		return s.stopped(errors.New(s.Failure))
	}
	return err
}

func (s *trialSide) stopped(cause error) error {
	return stoppedError{fmt.Errorf("%s failed: %w", s.Title(), cause)}
}

func (s *trialSide) see(e *entry, p *preparation) {
	switch {
	case p.unreadable != nil:
		s.refused++
	case !s.rules.OnEventClock():
		s.Saw(e.At)
	default:
		for i := range p.body.Events {
			if at, timed := p.body.Events[i].Time(); timed {
				s.Saw(at)
			} else if !s.Latest.Set {
				s.Saw(e.At)
			}
		}
	}
}

// followTable takes as much of a change as fits, since it was made for the rules of its day.
func (s *trialSide) followTable(e *entry) error {
	change, err := table.ReadChange(e.body)
	if s.At = e.At; err == nil {
		err = s.keepUp()
	}
	if err == nil {
		s.tables = s.tables.Follow(change)
		s.lendTables()
	}
	return err
}
