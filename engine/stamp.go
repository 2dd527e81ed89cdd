package engine

import (
	"cmp"
	"slices"

	"github.com/portent-cep/portent/internal/window"
)

// stamper gives windows their stamps, by which timers that are due together are ordered.
//
// An input or startup has rank 0. The derived events and timers of one instant that
// open anything are ranked in serial order. Where a unit has several lanes none of
// them knows that order, so ranks are provisional until the lanes have run: a flag,
// and a position in openers. Within its lane such a rank compares as the final one will.
type stamper struct {
	shared bool
	ranker ranker
	// rank is that of the step in hand, or 0 if it has not needed one.
	rank uint32

	openers   []*step
	unsettled []unsettled
	// ranks has the final ranks of the first openers.
	ranks []uint32
}

const provisional = window.Provisional

func (s *stamper) begin() { s.rank = 0 }

func (s *stamper) stamp(stamp *window.Stamp, cause *step, nth uint32) {
	if s.rank == 0 && (cause.depth > 0 || cause.timer != nil) {
		if s.shared {
			s.rank, s.openers = provisional|uint32(len(s.openers)), append(s.openers, cause)
		} else {
			s.rank = s.ranker.next(cause)
		}
	}
	*stamp = window.Stamp{Time: cause.time, Input: cause.input, Rank: s.rank, Nth: nth}
	if s.rank&provisional != 0 {
		s.unsettled = append(s.unsettled, unsettled{stamp, s.rank})
	}
}

// unsettled is a stamp with the provisional rank that it was given. Those rise through the list.
type unsettled struct {
	// stamp is nil once it has been withdrawn.
	stamp *window.Stamp
	rank  uint32
}

func (s *stamper) withdraw(stamp *window.Stamp) {
	i, _ := slices.BinarySearchFunc(s.unsettled, stamp.Rank, func(u unsettled, rank uint32) int { return cmp.Compare(u.rank, rank) })
	for s.unsettled[i].stamp != stamp {
		i++
	}
	s.unsettled[i].stamp = nil
}

// settle is harmless where a span has closed and its memory holds another.
func (s *stamper) settle(stamp *window.Stamp) {
	if stamp.Rank&provisional != 0 {
		stamp.Rank = s.ranks[stamp.Rank&^provisional]
	}
}

// unranked returns the first opener without a final rank, or nil. If a timer led to
// it, that timer's own opener came earlier on this lane and so has its rank.
func (s *stamper) unranked() *step {
	if len(s.ranks) == len(s.openers) {
		return nil
	}
	opener := s.openers[len(s.ranks)]
	if opener.timer != nil {
		s.settle(&opener.timer.Stamp)
	}
	return opener
}

// ranker counts steps, from 1 for each time and input.
type ranker struct {
	time  int64
	input uint64
	rank  uint32
}

func (r *ranker) next(s *step) uint32 {
	if r.time != s.time || r.input != s.input {
		*r = ranker{time: s.time, input: s.input}
	}
	r.rank++
	return r.rank
}

// settleStamps merges the openers of all lanes, and replaces every provisional rank.
func (u *unit) settleStamps() {
	var ranks ranker
	for {
		var first *stamper
		var earliest *step
		for _, l := range u.lanes {
			if opener := l.stamps.unranked(); opener != nil && (first == nil || opener.compare(earliest) < 0) {
				first, earliest = &l.stamps, opener
			}
		}
		if first == nil {
			break
		}
		first.ranks = append(first.ranks, ranks.next(earliest))
	}
	for _, l := range u.lanes {
		if len(l.stamps.openers) > 0 {
			l.settleStamps()
		}
	}
}

func (l *lane) settleStamps() {
	s := &l.stamps
	for _, u := range s.unsettled {
		if u.stamp != nil {
			s.settle(u.stamp)
		}
	}
	for timer := range l.firings.All() {
		s.settle(&timer.firing.Stamp)
	}
	if l.mirror != nil {
		l.passRanks()
	}
	s.openers, s.unsettled, s.ranks = s.openers[:0], s.unsettled[:0], s.ranks[:0]
}
