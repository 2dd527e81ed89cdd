package summary

import "github.com/portent-cep/portent/internal/wire"

// Save writes the rows, with tags of which only the bits of a mask are kept.
func (w *Window) Save(to *wire.Writer, tagMask uint64) {
	to.Count(w.Rows())
	var before int64
	for row := range w.Rows() {
		to.Int(w.Time(row) - before)
		to.Uint(w.Tag(row) & tagMask)
		before = w.Time(row)
		for i, c := range w.columns {
			s := w.Sample(row, i)
			switch to.Bool(s.Given); {
			case !s.Given:
			case c.Accepts != nil:
				to.Block(s.Bytes)
			default:
				to.Double(s.Number)
			}
		}
	}
	for _, r := range w.rollers {
		if e, ok := r.roller.(*rollingExponential); ok {
			to.Count(e.older(w.block[r.cell:]))
		}
	}
}

// Load fills an empty queue with rows that have all joined. Their tags have only the bits of a mask.
func (w *Window) Load(from *wire.Reader, tagMask uint64) {
	samples := make([]Sample, len(w.columns))
	var time int64
	for n := from.Count(); n > 0 && from.Require(n <= w.MaxRows()); n-- {
		time += from.Int()
		tag := from.Uint()
		if !from.Require(tag&^tagMask == 0 && (tag == 0 || w.tagAt >= 0) && (tag&Follows == 0 || w.Rows() > 0)) {
			break
		}
		for i, c := range w.columns {
			s := &samples[i]
			switch s.Given = from.Bool(); {
			case !s.Given:
			case c.Accepts != nil:
				s.Bytes = from.Block()
				s.Given = from.Require(c.Accepts(s.Bytes))
			default:
				s.Number = from.Double()
			}
		}
		w.Push(time, tag, samples)
	}
	w.Join()
	for _, r := range w.rollers {
		if e, ok := r.roller.(*rollingExponential); ok {
			e.divide(w.block[r.cell:], from.Below(w.Rows()+1))
		}
	}
}

// Filter leaves only the rows that keep accepts, all joined. If there are none, the state becomes zero.
func (w *Window) Filter(keep func(row int) bool) {
	kept := *w
	kept.state = &w.filtered
	samples, follows := w.samples[:0], uint64(0)
	for row := range w.Rows() {
		if follows &= w.Tag(row); !keep(row) {
			continue
		}
		samples = samples[:0]
		for i := range w.columns {
			samples = append(samples, w.Sample(row, i))
		}
		kept.Open(kept.state)
		kept.Push(w.Time(row), w.Tag(row)&^Follows|follows, samples)
		follows = Follows
	}
	w.Drop()
	if *w.state, w.filtered, w.samples = w.filtered, 0, samples; *w.state != 0 {
		w.view()
		w.Join()
	}
}
