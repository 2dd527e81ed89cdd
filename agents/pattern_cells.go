package agents

import (
	"github.com/portent-cep/portent/agents/internal/summary"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

// linkCell is the part of each link that serves one variable. It holds the running result of the
// match up to there. If that would grow with the match, it holds only the link's own value, and
// the result is worked out from the whole chain when it is read.
type linkCell struct {
	*patternVariable
	running  summary.Running
	from, to int
	// whole is nil unless the cell holds only its own value.
	whole *calculator
	// none is the cell of a match without events.
	none []byte

	// sample is what the event in hand contributes if that probe takes it.
	sample summary.Sample
	turn   uint64
	by     *probe
}

// ownValue is the formula of a cell that holds only its link's value.
var ownValue = summary.Formula{How: summary.Last, Kind: event.Object}

func (p *pattern) prepareCells() {
	p.linkSize = (mem.SizeOf[link]() + wordSize - 1) &^ (wordSize - 1)
	for _, v := range p.variables {
		c, formula := linkCell{patternVariable: v, from: p.linkSize}, v.Formula
		if v.Grows() {
			c.whole, formula = newCalculator(v.Formula, p.host), ownValue
		}
		c.running = summary.NewRunning(formula, p.memory, 0)
		p.linkSize += c.running.Size()
		c.to, c.none = p.linkSize, make([]byte, c.running.Size())
		p.cells = append(p.cells, c)
	}
}

func (s *matchStore) cell(c *linkCell, ref mem.Ref) []byte {
	if ref == 0 {
		return c.none
	}
	return s.memory.Bytes(ref)[c.from:c.to]
}

// fillCells adds the event in hand to those of its new link.
func (p *pattern) fillCells(ref, parent mem.Ref, by *probe) {
	for i := range p.cells {
		c := &p.cells[i]
		cell := p.cell(c, ref)
		if c.whole == nil {
			copy(cell, p.cell(c, parent))
			summary.Fork(c.running, cell)
		}
		if c.turn != p.turn || c.by != by {
			c.turn, c.by = p.turn, by
			p.measure(c)
		}
		if c.sample.Given {
			c.running.Add(cell, &c.sample, p.host.Env.Now)
		}
	}
}

func (p *pattern) measure(c *linkCell) {
	program := c.programs[c.by.id]
	if program == nil {
		c.sample.Given, c.sample.Number = c.countsAll, 1
		return
	}
	p.host.Env.Events[0] = p.inHand
	value, err := program.Eval(p.host.Env)
	var number tally
	if err == nil && c.Numeric() {
		number, err = numberOf(value)
	}
	switch {
	case err != nil:
		c.sample.Given = false
		p.host.Fail("variable "+c.name, err)
	case c.whole != nil || c.Picks():
		ownValue.Encode(&c.sample, value)
	default:
		c.sample = number.sample()
	}
}

// valueOf returns a variable of the match that ends in a link, which may be zero.
func (p *pattern) valueOf(c *linkCell, ref mem.Ref) event.Value {
	if c.whole == nil {
		return c.running.Result(p.cell(c, ref))
	}
	c.whole.reset()
	for ; ref != 0; ref = p.link(ref).parent {
		// The order does not matter to a formula that grows, and measure has refused what is no number.
		_ = c.whole.add(c.running.Result(p.cell(c, ref)), 0)
	}
	return c.whole.result()
}
