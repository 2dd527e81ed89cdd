package engine

import (
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

// lacksKey reports whether every rule of a crowd must hear of a delivery, to count it as skipped.
func (l *lane) lacksKey(d *delivery) bool { return l.unit.keyer != nil && !d.keyed }

// sift counts an event for all the rules of a crowd, and reports whether it concerns any of them.
func (l *lane) sift(d *delivery) bool {
	e := d.step.event
	if l.sifted[e.Type().Index]++; l.lacksKey(d) {
		return true
	}
	positions := l.sieves[e.Type().Index].Sift(e, &l.positions)
	if len(positions) == 1 {
		d.only = uint32(positions[0]) + 1
	}
	return len(positions) > 0
}

// concerned returns the rules of a crowd that a delivery is for.
func (l *lane) concerned(d *delivery) []*rule {
	e := d.step.event
	switch {
	case d.only != 0:
		return l.rules[d.only-1 : d.only]
	case l.lacksKey(d):
		return l.takers[e.Type().Index]
	}
	l.candidates = l.candidates[:0]
	for _, position := range l.sieves[e.Type().Index].Sift(e, &l.positions) {
		l.candidates = append(l.candidates, l.rules[position])
	}
	return l.candidates
}

// warmCrowd fetches rules as well as keys, since thousands of rules do not stay in the cache either.
func (l *lane) warmCrowd(coming []delivery) {
	if d := &coming[window.Lookahead]; d.only != 0 {
		r := l.rules[d.only-1]
		if mem.Prefetch(r); d.keyed {
			r.group.store.Warm(d.hash)
		}
	}
}
