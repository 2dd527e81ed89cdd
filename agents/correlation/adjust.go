package correlation

import (
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/pairwise"
)

func (l *logic) twin() *logic {
	twin := *l
	twin.last = new(atomic.Pointer[agent.Implementation])
	return &twin
}

func (l *logic) WithImplementation(name string) agent.Logic {
	twin := l.twin()
	twin.implementation = name
	return twin
}

func (l *logic) WithParameter(name string, value int64) (agent.Logic, error) {
	twin := l.twin()
	switch name {
	case "window":
		twin.Window = value
	case "slide":
		twin.slide = value
	case "top":
		twin.top = int(value)
	case "minSamples":
		twin.minSamples = int(value)
	}
	return twin, twin.fitGrid()
}

// describeSetting names what a window's cost depends on besides its size.
func (l *logic) describeSetting() string {
	setting := l.Measure.String()
	if l.Measure.Binned() {
		setting += fmt.Sprintf(", %d bins", l.Bins)
	}
	if l.top > 0 {
		setting += fmt.Sprint(", top ", l.top)
	}
	if l.assertion != nil {
		setting += fmt.Sprintf(", from %.2g", min(l.band.Above, -l.band.Below))
	}
	if l.watch != nil {
		setting += ", watched"
	}
	return setting
}

// Besides its products, a series costs about as much to prepare as pairsPerSeries pairs do, and a pair as much to screen as samplesPerPair samples.
const (
	pairsPerSeries = 100
	samplesPerPair = 4
)

func workOf(w *pairwise.Window) float64 {
	if w.Pairs() == 0 {
		return 0
	}
	series := float64(w.Series)
	return (float64(w.Pairs()) + pairsPerSeries*series) * (float64(w.Samples())/series + samplesPerPair)
}

func (c *correlator) TakeWork() agent.Work {
	work := c.work
	c.work = agent.Work{}
	return work
}

func (c *correlator) Bytes() (size int) {
	// A list that has grown by appending is about three quarters full, and a series has an entry in a map besides.
	perTick, perSeries := mem.SizeOf[pairwise.Tick]()*4/3, mem.SizeOf[series]()+64
	if c.Grid > 0 {
		perTick += mem.SizeOf[int]() * 4 / 3
	}
	for _, m := range c.markets {
		size += m.held*perTick + len(m.all)*perSeries
	}
	return size
}

func (l *logic) Rehearsal(count int) func() agent.Work {
	env := &expression.Env{Variables: make([]event.Value, len(variables))}
	if l.assertion != nil {
		env.Tables = l.assertion.ListedRows()
	}
	c := l.twin().New(agent.Host{Env: env, Faults: unheard{}}, nil).(*correlator)
	c.minSamples = 0
	m := newMarket(l.Window)
	var names []string
	for name := range l.watch {
		names = append(names, name)
	}
	for i, ticks := range pairwise.RandomWalks(l.Recipe, count) {
		names = append(names, strconv.Itoa(i)+" made up")
		m.open(names[i]).ticks = ticks
	}
	return func() agent.Work {
		c.measure(m)
		return c.TakeWork()
	}
}

type unheard struct{}

func (unheard) Fail(string, error) {}
func (unheard) Exceed(string)      {}
