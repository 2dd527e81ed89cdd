package correlation

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/wire"
)

type ref = mem.Ref

// correlator is the agent. A state is the least block there is, and serves only to name a market.
type correlator struct {
	*logic
	host    agent.Host
	markets map[ref]*market
	text    []byte
	setting string
	work    agent.Work
	report
}

var (
	errNoSeries  = errors.New("it gives null")
	errNoNumber  = errors.New("it gives something that is not a number")
	tooManyNames = fmt.Sprintf("a window has more than %d series, and events of further ones were left out", maxSeries)
	tooManyTicks = fmt.Sprintf("a window has more than %d events or bars, and further ones were left out", pairwise.MaxSamples)
)

// Enter never asks for an evaluation, since only time ends a window.
func (c *correlator) Enter(state *ref, e *event.Event, operands uint32) bool {
	c.host.Env.Events[0] = e
	taken := false
	for ; operands != 0; operands &= operands - 1 {
		operand := bits.TrailingZeros32(operands)
		if name, number, ok := c.read(operand); ok && c.take(state, operand, name, number) {
			taken = true
		}
	}
	if !taken {
		agent.Dropped(c.host.Trace)
	}
	return false
}

// read returns a name that is good until the next call.
func (c *correlator) read(operand int) (name string, number float64, ok bool) {
	v, err := c.series[operand].Eval(c.host.Env)
	switch {
	case err != nil:
	case v.Is(event.Null):
		err = errNoSeries
	case v.Kind() == event.String:
		name = v.Str()
	default:
		c.text = v.AppendText(c.text[:0])
		name = event.BorrowedString(c.text).Str()
	}
	if err != nil {
		c.host.Fail("series of "+c.operands[operand], err)
		return "", 0, false
	}
	switch v, err = c.numbers[operand].Eval(c.host.Env); {
	case err != nil:
	case v.Is(event.Double):
		return name, v.Double(), true
	case v.Is(event.Int):
		return name, float64(v.Int()), true
	case v.Is(event.Null):
		c.say("was dropped: it has no number")
		return "", 0, false
	default:
		err = errNoNumber
	}
	c.host.Fail("expression of "+c.operands[operand], err)
	return "", 0, false
}

func (c *correlator) take(state *ref, operand int, name string, number float64) bool {
	now, m := c.host.Env.Now, c.markets[*state]
	switch {
	case !c.Returns.Takes(number):
		c.tellOfUnfit(operand, number)
		return false
	case c.watchBoth && !c.watch[name]:
		c.say("was dropped: its series is not on the watch list")
		return false
	case c.slide > c.Window && now < c.endAfter(now)-c.Window:
		c.say("fell between two windows")
		return false
	case m == nil:
		m = newMarket(c.endAfter(now))
		*state = c.house(m)
	}
	s := m.byName[name]
	switch {
	case m.held >= pairwise.MaxSamples:
		c.host.Exceed(tooManyTicks)
		return false
	case s != nil:
	case len(m.all) >= maxSeries:
		c.host.Exceed(tooManyNames)
		return false
	default:
		s = m.open(name)
	}
	if replaced := m.add(s, pairwise.Tick{Time: now, Price: number}, c.Grid); c.host.Trace != nil {
		c.tellOfTick(s, operand, replaced)
	}
	return true
}

func (c *correlator) house(m *market) ref {
	state := c.host.Memory.New(1)
	c.markets[state] = m
	return state
}

func (c *correlator) Due(state ref) int64 { return c.markets[state].end }

func (c *correlator) Wake(state *ref) bool {
	m := c.markets[*state]
	// A state that was loaded under a shorter window has older ticks.
	m.forget(m.end - c.Window)
	if c.measure(m); len(c.rows) == 0 {
		c.Consume(state)
		return false
	}
	return true
}

func (c *correlator) Evaluate(ref) int { return len(c.rows) }

func (c *correlator) Bind(match int) {
	if c.bind(c.rows[match]); c.host.Trace != nil {
		c.tellOfRow(c.rows[match])
	}
}

func (c *correlator) bind(p pairwise.Pair) {
	v := c.host.Env.Variables
	v[pairA], v[pairB], v[pairValue] = event.StringValue(c.members[p.A].name), event.StringValue(c.members[p.B].name), event.DoubleValue(p.Value)
}

func (c *correlator) Identify(dst []byte) []byte {
	w := wire.Writer{Bytes: dst}
	w.Text(c.host.Env.Variables[pairA].Str())
	w.Text(c.host.Env.Variables[pairB].Str())
	return w.Bytes
}

// Consume moves on to the next window.
func (c *correlator) Consume(state *ref) {
	m := c.markets[*state]
	c.rows, m.end = nil, m.end+c.slide
	if m.forget(m.end - c.Window); len(m.all) == 0 {
		c.Drop(*state)
		*state = 0
	}
}

func (c *correlator) Drop(state ref) {
	c.host.Memory.Free(state)
	if delete(c.markets, state); len(c.markets) == 0 {
		c.report = report{}
	}
}
