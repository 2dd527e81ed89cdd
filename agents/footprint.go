package agents

import "github.com/portent-cep/portent/internal/mem"

// These list what an event that derives nothing reads of an agent. They decide no result.

func (b *basic) Footprint(f *mem.Fetcher) { mem.Want(f, b) }

func (a *aggregate) Footprint(f *mem.Fetcher) {
	mem.Want(f, a)
	mem.WantSlice(f, a.terms)
	mem.WantSlice(f, a.parts)
	a.footprint(f)
}

func (a *rollingAggregate) Footprint(f *mem.Fetcher) {
	mem.Want(f, a)
	mem.WantSlice(f, a.sampled)
	mem.WantSlice(f, a.samples)
	mem.WantSlice(f, a.places)
	for _, v := range a.sampled {
		mem.Want(f, v)
		mem.WantSlice(f, v.terms)
		mem.WantSlice(f, v.programs)
	}
	a.window.Footprint(f)
	a.footprint(f)
}

func (l *aggregateLogic) footprint(f *mem.Fetcher) {
	mem.Want(f, &l.assertion)
	l.assertion.Footprint(f)
}

func (p *pattern) Footprint(f *mem.Fetcher) {
	mem.Want(f, p)
	mem.Want(f, p.patternLogic)
	mem.WantSlice(f, p.steps)
	mem.WantSlice(f, p.verdicts)
	for _, test := range p.probes {
		mem.Want(f, test)
		test.condition.Footprint(f)
	}
}
