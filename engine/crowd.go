package engine

import "github.com/portent-cep/portent/internal/event"

// lacksKey reports whether every rule of a crowd must hear of an event, to count it as skipped.
func (l *lane) lacksKey(keyed bool) bool { return l.unit.keyer != nil && !keyed }

// sift counts an event for all the rules of a crowd. It returns a delivery's only, and whether any rule is concerned.
func (l *lane) sift(e *event.Event, keyed bool) (only uint32, wanted bool) {
	if l.sifted[e.Type().Index]++; l.lacksKey(keyed) {
		return 0, true
	}
	positions := l.sieves[e.Type().Index].Sift(e, &l.positions)
	if len(positions) == 1 {
		only = uint32(positions[0]) + 1
	}
	return only, len(positions) > 0
}

// concerned returns the rules of a crowd that a delivery is for.
func (l *lane) concerned(d *delivery) []*rule {
	e := d.step.event
	switch {
	case d.only != 0:
		return l.rules[d.only-1 : d.only]
	case l.lacksKey(d.keyed):
		return l.takers[e.Type().Index]
	}
	l.candidates = l.candidates[:0]
	for _, position := range l.sieves[e.Type().Index].Sift(e, &l.positions) {
		l.candidates = append(l.candidates, l.rules[position])
	}
	return l.candidates
}
