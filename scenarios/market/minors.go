package market

import (
	"math"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
)

const (
	// A minor symbol ticks once in so many steps, which is once a second.
	minorSteps = 1000 / step
	// Of so many minor symbols, the last is the twin of the one before it.
	twinEvery = 2000
)

// minors are the symbols that multiply the load. Each is a random walk.
type minors struct {
	random *rand.Rand
	factor atomic.Int64
	all    []minor
}

type minor struct {
	name     string
	logPrice float64
	// due is the step of its next tick.
	due int64
}

// multiply has minor symbols tick as well, for so many times the usual ticks in all. It is safe for concurrent use.
func (s *Simulation) multiply(factor int64) { s.minors.factor.Store(factor) }

func (s *Simulation) tickMinors(began int64) {
	m := &s.minors
	wanted := int(float64(max(0, m.factor.Load()-1)) * s.Rate * float64(len(s.symbols)))
	for len(m.all) < wanted {
		m.all = append(m.all, minor{name: "M" + strconv.Itoa(len(m.all)+1), logPrice: math.Log(1 + 9*m.random.Float64()), due: -1})
	}
	now := s.steps - 1
	second := now - now%minorSteps
	for i := range m.all[:wanted] {
		one := &m.all[i]
		if one.due < second {
			one.due = second + m.random.Int64N(minorSteps)
		}
		if i%twinEvery == twinEvery-1 {
			one.due, one.logPrice = m.all[i-1].due, m.all[i-1].logPrice+1
		} else if one.due == now {
			one.logPrice += 10 * volatility * m.random.NormFloat64()
		}
		if one.due == now {
			s.pending = append(s.pending, record{symbol: one.name, time: began, price: math.Exp(one.logPrice), minor: true})
		}
	}
}
