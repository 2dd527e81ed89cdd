// Package backtest compares what two versions of a network derive from the same input. It does no I/O.
//
// The two run as coroutines, and the one that is behind goes next. So alerts are paired
// an instant at a time, and memory does not grow with the input.
package backtest

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
)

// Options tune a comparison.
type Options struct {
	// Only alerts from From on, and before To, count. Either may be nil.
	From, To *int64
	// Examples is how many of each kind a rule gets.
	Examples int
	// Masks, if set, picks the attributes that examples hide.
	Masks func(eventType, attribute string) bool
}

// The usual and the greatest number of examples.
const (
	DefaultExamples = 3
	MaxExamples     = 100
)

// The two sides.
const (
	before = iota
	after
)

// Compare calls run for each network, on the caller's goroutine, to feed it the input. If
// either fails, the result covers the time up to there, and the error is returned too.
func Compare(current, draft *epn.Network, options Options, run func(*Side) error) (*Result, error) {
	c := newComparison(open(current), open(draft), options)
	// Ids hash the network's name.
	renamed := *open(draft)
	renamed.Name = current.Name()
	for i, network := range []*epn.Network{current, (*epn.Network)(model.Seal(&renamed))} {
		s := newSide(network, i == after, c.from, c.to)
		var stop func()
		s.resume, stop = iter.Pull(func(yield func(struct{}) bool) {
			s.yield = yield
			s.err = cmp.Or(run(s), errEndedEarly)
		})
		defer stop()
		c.sides[i] = s
	}
	err := c.merge()
	return c.finish(err == nil), err
}

func open(network *epn.Network) *model.Network { return (*model.Sealed)(network).Open() }

type comparison struct {
	sides    [2]*Side
	from, to int64
	pool     *pool
	tally    *tally
}

func newComparison(current, draft *model.Network, options Options) *comparison {
	c := &comparison{from: math.MinInt64, to: math.MaxInt64, tally: newTally(current, draft, options)}
	if options.From != nil {
		c.from = *options.From
	}
	if options.To != nil {
		c.to = *options.To
	}
	c.pool = newPool(c.tally, Reach(current, draft))
	return c
}

// errEndedEarly is for a run that returned without calling Finish.
var errEndedEarly = errors.New("the run ended early")

func (c *comparison) merge() error {
	for {
		behind, ahead := c.sides[before], c.sides[after]
		if ahead.known.less(behind.known) {
			behind, ahead = ahead, behind
		}
		switch {
		case behind.fed && ahead.fed:
			// Both clocks run to the same end.
			if behind.target = min(max(behind.end, ahead.end), c.to-1); behind.target < behind.known.time || behind.target == math.MinInt64 {
				return nil
			}
		case behind.fed && behind.known == ahead.known:
			behind = ahead
		case behind.fed:
			behind.target = ahead.known.time
		}
		if _, running := behind.resume(); !running {
			return fmt.Errorf("%s: %w", behind.Title(), behind.err)
		}
		c.settle()
	}
}

// maxInHand bounds the alerts of one instant that are paired together. An input without times is all one instant.
const maxInHand = 50_000

// settle pairs the alerts of the instants that both sides have passed.
func (c *comparison) settle() {
	limit := c.known()
	for {
		next := int64(math.MaxInt64)
		for _, s := range c.sides {
			if len(s.alerts) > 0 {
				next = min(next, s.alerts[0].time)
			}
		}
		switch {
		case next < limit.time:
			c.pairBefore(position{time: next + 1})
		case next == limit.time && len(c.sides[before].alerts)+len(c.sides[after].alerts) > maxInHand:
			c.pairBefore(limit)
			return
		default:
			return
		}
	}
}

func (c *comparison) known() position {
	if c.sides[after].known.less(c.sides[before].known) {
		return c.sides[after].known
	}
	return c.sides[before].known
}

func (c *comparison) pairBefore(limit position) {
	var taken [2][]*alert
	for i, s := range c.sides {
		n := slices.IndexFunc(s.alerts, func(a *alert) bool { return !a.less(limit) })
		if n < 0 {
			n = len(s.alerts)
		}
		taken[i], s.alerts = s.alerts[:n:n], s.alerts[n:]
	}
	for _, left := range pair(taken, c.tally) {
		for _, a := range left {
			c.pool.add(a)
		}
	}
}

func (c *comparison) finish(complete bool) *Result {
	c.pool.drain(math.MaxInt64)
	first := max(c.from, min(c.sides[before].began, c.sides[after].began))
	end := min(c.to, c.known().time)
	if complete && math.MinInt64 < end && end < c.to {
		end-- // the last instant that was handled
	}
	result := c.tally.result(first, end)
	if result.Complete = complete; c.pool.overflowed {
		result.Warnf("more than %d alerts waited for a partner at once, so some that only moved may not be counted as moved", maxWaiting)
	}
	return result
}
