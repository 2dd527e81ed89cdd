package graphing

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

type ref = mem.Ref

// grapher is the agent. A block of the host's memory serves only to name a state.
type grapher struct {
	*logic
	host   agent.Host
	states map[ref]*state
	// names lets the rows of a window share their text.
	names map[string]string
	report
}

// report is the window that has just ended. Its matches are the changes, and then the hubs.
type report struct {
	of       *state
	changes  []change
	ranking  []graph.Hub
	vertices int
	// bound is what the match in hand is about: an edge, or a hub alone.
	bound graph.Pair
	// asked has the vertices that an explanation is about.
	asked []string
}

var (
	errNoName    = errors.New("it gives null")
	errNoNumber  = errors.New("it gives something that is not a number")
	tooManyPairs = fmt.Sprintf("a window has more than %d pairs, and further ones were left out", maxPairs)
)

// Enter never asks for an evaluation, since only time ends a window.
func (g *grapher) Enter(at *ref, e *event.Event, operands uint32) bool {
	g.host.Env.Events[0] = e
	taken := false
	for ; operands != 0; operands &= operands - 1 {
		if r, ok := g.read(bits.TrailingZeros32(operands)); ok && g.take(at, r) {
			taken = true
		}
	}
	if !taken {
		agent.Dropped(g.host.Trace)
	}
	return false
}

func (g *grapher) read(operand int) (r row, ok bool) {
	p := g.Pairs[operand]
	a, okA := g.name(p.A, "a of ", operand)
	b, okB := g.name(p.B, "b of ", operand)
	v, err := p.Value.Eval(g.host.Env)
	r = row{Pair: graph.Ordered(a, b, g.Directed), value: math.NaN(), operand: operand}
	switch {
	case err != nil || v.Is(event.Null):
	case v.Is(event.Double):
		r.value = v.Double()
	case v.Is(event.Int):
		r.value = float64(v.Int())
	default:
		err = errNoNumber
	}
	if err != nil {
		g.host.Fail("expression of "+g.operands[operand], err)
	}
	return r, okA && okB && err == nil
}

func (g *grapher) name(p *expression.Program, field string, operand int) (string, bool) {
	v, err := p.Eval(g.host.Env)
	if err == nil && v.Is(event.Null) {
		err = errNoName
	}
	if err != nil {
		g.host.Fail(field+g.operands[operand], err)
		return "", false
	}
	own, known := g.names[v.String()]
	if !known {
		if own = strings.Clone(v.String()); len(g.names) < 2*maxPairs {
			g.names[own] = own
		}
	}
	return own, true
}

func (g *grapher) take(at *ref, r row) bool {
	s := g.states[*at]
	switch {
	case r.A == r.B:
		g.say("was dropped: it pairs a vertex with itself")
		return false
	case s == nil:
		s = &state{}
		*at = g.house(s)
	case len(s.rows) >= maxPairs:
		g.host.Exceed(tooManyPairs)
		return false
	}
	if g.host.Trace != nil {
		r.mark = g.host.Trace.Mark()
		g.tellOfRow(r)
	}
	s.time, s.rows = g.host.Env.Now, append(s.rows, r)
	return true
}

func (g *grapher) house(s *state) ref {
	at := g.host.Memory.New(1)
	g.states[at] = s
	return at
}

func (g *grapher) Due(at ref) int64 {
	if s := g.states[at]; len(s.rows) == 0 {
		return s.time + g.Slide + 1
	}
	return g.states[at].time + 1
}

func (g *grapher) Wake(at *ref) bool {
	s := g.states[*at]
	if len(s.rows) == 0 {
		s.time += g.Slide
	}
	rows := s.takeRows()
	g.report = report{of: s, changes: s.moveTo(rows, g.Threshold)}
	if len(g.changes) > 0 {
		whole := s.graph(g.Directed)
		if g.vertices = len(whole.Names); g.hubs > 0 {
			g.ranking = whole.Hubs(g.Damping, g.hubs)
		}
	}
	if clear(g.names); g.host.Trace != nil {
		g.tellOfWindow(rows)
	}
	if len(g.changes) == 0 {
		g.Consume(at)
		return false
	}
	return true
}

func (g *grapher) Evaluate(ref) int { return len(g.changes) + len(g.ranking) }

func (g *grapher) Outcome(match int) int {
	if match < len(g.changes) {
		return onChange
	}
	return onHub
}

func (g *grapher) Bind(match int) {
	v := g.host.Env.Variables
	v[graphTime], v[graphEdges], v[graphVertices] = event.DateValue(g.of.time), count(len(g.of.edges)), count(g.vertices)
	if position := match - len(g.changes); position >= 0 {
		hub := g.ranking[position]
		v[hubName], v[hubPosition], v[hubRank], v[hubEdges] = event.StringValue(hub.Name), count(position+1), event.DoubleValue(hub.Rank), count(hub.Edges)
		g.bound = graph.Pair{A: hub.Name}
		g.tellOfHub(hub)
		return
	}
	c := g.changes[match]
	v[edgeA], v[edgeB], v[edgeChange], v[edgeValue] = event.StringValue(c.A), event.StringValue(c.B), event.StringValue(c.word()), valueOf(c.row)
	g.bound = c.Pair
	g.tellOfChange(c)
}

func (g *grapher) Identify(dst []byte) []byte {
	w := wire.Writer{Bytes: dst}
	w.Text(g.bound.A)
	w.Text(g.bound.B)
	return w.Bytes
}

func count(n int) event.Value { return event.IntValue(int64(n)) }

func valueOf(r row) event.Value {
	if math.IsNaN(r.value) {
		return event.NullValue()
	}
	return event.DoubleValue(r.value)
}

func (g *grapher) Consume(at *ref) {
	if g.report = (report{}); len(g.states[*at].edges) == 0 {
		g.Drop(*at)
		*at = 0
	}
}

func (g *grapher) Drop(at ref) {
	g.host.Memory.Free(at)
	delete(g.states, at)
}

func (g *grapher) Bytes() (size int) {
	for _, s := range g.states {
		size += (cap(s.rows) + cap(s.edges)) * mem.SizeOf[row]()
	}
	return size
}
