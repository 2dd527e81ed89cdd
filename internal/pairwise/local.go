package pairwise

type portable struct{ workers int }

// NewPortable returns the member in plain Go, with as many goroutines as Family.Workers means.
func NewPortable(workers int) Member { return portable{workers} }

func (portable) Name() string { return Portable }

func (p portable) Screen(w *Window, sink Sink) error {
	scale := newEntropyScale(w)
	share(p.workers, w.Series, func() func(int) {
		j, batch := newJudge(w, scale), []Pair(nil)
		return func(b int) {
			cut := sink.Cut()
			for a := range w.Series {
				if a == b || a > b && !w.Measure.Directed() || min(a, b) >= w.Watched {
					continue
				}
				if value := j.value(a, b); cut.Keeps(value, 1e-12) {
					batch = append(batch, Pair{uint32(a), uint32(b), value})
				}
			}
			sink.Offer(batch, 1e-12)
			batch = batch[:0]
		}
	})
	return nil
}
