package pairwise

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// Want says which pairs of a window become rows.
type Want struct {
	// Below and Above are those of a Cut that keeps at least what Accept does.
	Below, Above float64
	// Accept, if set, has the last word on a pair with its final value. It is called by one goroutine at a time, in no set order.
	Accept func(Pair) bool
	// Monotone promises that Accept, given that it takes one pair, takes every stronger one that passes the cut.
	Monotone bool
	// Top, unless it is 0, keeps only so many of the accepted pairs: the strongest, and of equally strong ones the first.
	Top int
	// Ranks has each series' place in the order of the rows, if that is not the window's order.
	// The A of a row then has the lower rank, unless the measure is directed.
	Ranks []uint32
}

const (
	// strata is how finely the sieve ranks a member's own values.
	strata = 1 << 12
	// maxPending bounds the memory that pairs of nearly equal strength can take.
	maxPending = 1 << 18
)

// sieve is the Sink that makes rows. It puts off computing a pair again while stronger ones may yet displace it.
type sieve struct {
	Want
	window  *Window
	ceiling float64
	judges  sync.Pool

	mu sync.Mutex
	// floor is a magnitude that Top accepted pairs are known to reach.
	floor float64
	// rows is a heap with the weakest first, once there are Top of them.
	rows    []Pair
	pending []claim
	// counts has the number of claims by the least magnitude that each can have. There are above of them from stratum upwards.
	counts         []int
	stratum, above int
	judged         int
	err            error
}

// claim is a pair with a member's own value.
type claim struct {
	Pair
	tolerance float64
}

func newSieve(w *Window, want Want) *sieve {
	if int64(want.Top) >= w.Pairs() {
		want.Top = 0
	}
	s, scale := &sieve{Want: want, window: w, ceiling: w.Ceiling()}, newEntropyScale(w)
	s.judges.New = func() any { return newJudge(w, scale) }
	if want.Top > 0 && (want.Accept == nil || want.Monotone) && (want.Below == -want.Above || math.IsInf(want.Above-want.Below, 1)) {
		s.counts = make([]int, strata+1)
	}
	return s
}

func (s *sieve) Cut() Cut {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cut()
}

func (s *sieve) cut() Cut {
	c := Cut{Below: s.Below, Above: s.Above}
	if s.counts != nil && s.window.Watched == s.window.Series {
		c.Top = s.Top
	}
	return c.atLeast(s.floor)
}

func (s *sieve) Offer(batch []Pair, tolerance float64) { s.settle(s.admit(batch, tolerance)) }

// admit returns the claims that should be settled now.
func (s *sieve) admit(batch []Pair, tolerance float64) []claim {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, cut := s.window, s.cut()
	if cap(s.pending)-len(s.pending) < len(batch) {
		// Most of what was hopeful earlier no longer is, which saves the room from growing.
		s.pending = slices.DeleteFunc(s.pending, func(c claim) bool { return !cut.Keeps(c.Value, c.tolerance) })
		s.pending = slices.Grow(s.pending, len(s.pending)+len(batch))
	}
	for _, p := range batch {
		if int(max(p.A, p.B)) >= w.Series || p.A == p.B || p.A > p.B && !w.Measure.Directed() || math.IsNaN(p.Value) || !(tolerance >= 0) {
			s.fail(fmt.Errorf("it gave %v for the series %d and %d of %d, which makes no sense", p.Value, p.A, p.B, w.Series))
			return nil
		}
		if c := (claim{s.orient(p), tolerance}); int(min(p.A, p.B)) < w.Watched && s.hopeful(c, cut) {
			s.pending = append(s.pending, c)
			s.count(math.Abs(p.Value) - tolerance)
		}
	}
	if s.counts != nil && len(s.pending) < maxPending {
		return nil
	}
	return s.takePending()
}

func (s *sieve) takePending() []claim {
	cut, claims := s.cut(), s.pending
	s.pending = nil
	claims = slices.DeleteFunc(claims, func(c claim) bool { return !s.hopeful(c, cut) })
	// A judge of the binned measures spends most of its time on a new subject.
	switch s.window.Measure {
	case MutualInformation:
		slices.SortFunc(claims, func(c, d claim) int { return cmp.Compare(c.A, d.A) })
	case TransferEntropy:
		slices.SortFunc(claims, func(c, d claim) int { return cmp.Compare(c.B, d.B) })
	}
	return claims
}

// hopeful also spares the many pairs that are clamped to 1 in a short window, once the rows are full of earlier ones.
func (s *sieve) hopeful(c claim, cut Cut) bool {
	return cut.Keeps(c.Value, c.tolerance) && (!s.full() || s.weaker(s.rows[0], Pair{c.A, c.B, s.ceiling}))
}

func (s *sieve) full() bool { return s.Top > 0 && len(s.rows) == s.Top }

func (s *sieve) count(least float64) {
	stratum := int(max(0, min(1, least/s.ceiling)) * strata)
	if s.counts == nil || stratum < s.stratum {
		return
	}
	s.counts[stratum]++
	for s.above++; s.above-s.counts[s.stratum] >= s.Top; s.stratum++ {
		s.above -= s.counts[s.stratum]
		s.floor = max(s.floor, float64(s.stratum+1)/strata*s.ceiling-1e-12)
	}
}

// settle computes the claims again, and makes rows of those that stand.
func (s *sieve) settle(claims []claim) {
	if len(claims) == 0 {
		return
	}
	j := s.judges.Get().(*judge)
	defer s.judges.Put(j)
	var err error
	for i, c := range claims {
		value := j.value(int(c.A), int(c.B))
		if claims[i].Value = value; math.Abs(value-c.Value) > c.tolerance {
			err = fmt.Errorf("it gave %v for a pair whose value is %v, and had promised to be within %.2g", c.Value, value, c.tolerance)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fail(err)
	s.judged += len(claims)
	cut := s.cut()
	for _, c := range claims {
		if cut.Keeps(c.Value, 0) && (!s.full() || s.weaker(s.rows[0], c.Pair)) && (s.Accept == nil || s.Accept(c.Pair)) {
			s.keep(c.Pair)
		}
	}
}

func (s *sieve) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *sieve) keep(p Pair) {
	if s.full() {
		s.rows[0] = p
		s.sink(0)
	} else if s.rows = append(s.rows, p); s.full() {
		for i := len(s.rows) / 2; i >= 0; i-- {
			s.sink(i)
		}
	}
	if s.full() {
		s.floor = max(s.floor, math.Abs(s.rows[0].Value))
	}
}

func (s *sieve) sink(i int) {
	for rows := s.rows; ; {
		child := 2*i + 1
		if child+1 < len(rows) && s.weaker(rows[child+1], rows[child]) {
			child++
		}
		if child >= len(rows) || !s.weaker(rows[child], rows[i]) {
			return
		}
		rows[i], rows[child], i = rows[child], rows[i], child
	}
}

func (s *sieve) weaker(p, q Pair) bool {
	if x, y := math.Abs(p.Value), math.Abs(q.Value); x != y {
		return x < y
	}
	return s.place(p) > s.place(q)
}

func (s *sieve) place(p Pair) uint64 {
	if s.Ranks != nil {
		p.A, p.B = s.Ranks[p.A], s.Ranks[p.B]
	}
	return uint64(p.A)<<32 | uint64(p.B)
}

func (s *sieve) orient(p Pair) Pair {
	if s.Ranks != nil && !s.window.Measure.Directed() && s.Ranks[p.A] > s.Ranks[p.B] {
		p.A, p.B = p.B, p.A
	}
	return p
}

// finish returns the rows in order, or else why the member cannot be believed.
func (s *sieve) finish(workers int) ([]Pair, error) {
	const batch = 1024
	claims := s.takePending()
	share(workers, (len(claims)+batch-1)/batch, func() func(int) {
		return func(task int) { s.settle(claims[task*batch : min(len(claims), (task+1)*batch)]) }
	})
	slices.SortFunc(s.rows, func(p, q Pair) int { return cmp.Compare(s.place(p), s.place(q)) })
	for i := 1; i < len(s.rows); i++ {
		if s.place(s.rows[i-1]) == s.place(s.rows[i]) {
			s.fail(errors.New("it gave a pair twice"))
		}
	}
	return s.rows, s.err
}
