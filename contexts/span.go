package contexts

import (
	"fmt"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// span is something open: an interval, a window, a series of panes or a pane. It
// fills one cache line.
type span struct {
	window.Opening
	entry mem.Ref
	// state is that of a window's only partition, if the rule has no internal segmentation.
	state mem.Ref
	// A span is in two lists, oldest first: its key's ring and its tier's queue.
	inRing, inQueue links
	// series is a pane's.
	series mem.Handle
	extra  mem.Handle
}

type links struct{ previous, next mem.Handle }

// extra holds what few rules need.
type extra struct {
	// opener is the event that opened an interval, if a terminator reads it.
	opener *event.Event
	// members has the interval of each temporal context that a combination is made of.
	members [model.MaxTemporals]mem.Handle
	// A series has the time of its next pane, and its place in the heap of those.
	nextPane  int64
	heapIndex int
	// partitions are a window's, under internal segmentation.
	partitions *partitions
}

// ring is a circular list of one key's spans in one tier.
type ring struct {
	first mem.Handle
	count uint32
}

// tier is one sort of span in one rule. All its spans live equally long, so the
// queue in which they opened is also the queue of their timers.
type tier struct {
	// ring is the tier's position among an entry's rings.
	ring        int
	first, last mem.Handle
	count       int
	// deadline is nil if time closes none of them.
	deadline *model.Deadline
}

func (s *store) extraOf(sp *span) *extra {
	if sp.extra == 0 {
		var x *extra
		sp.extra, x = s.extras.New()
		return x
	}
	return s.extras.At(sp.extra)
}

// open adds a span to a tier, unless its key has too many there.
func (t *tracker) open(in *tier, ref mem.Ref) (mem.Handle, *span) {
	if int(t.entry(ref).ring(in.ring).count) >= t.spec.PerKey {
		t.tenant.Exceed(fmt.Sprintf("more than %d windows are open for one key; further ones are not opened", t.spec.PerKey))
		return 0, nil
	}
	h, sp := t.link(in, ref)
	t.tenant.Open(&sp.Opening)
	if in.deadline != nil {
		t.tenant.Wake(sp.Time + in.deadline.After)
	}
	if t.witnessed(in) {
		t.witness.Opened(t.keyOf(ref), t.describe(in, sp))
	}
	return h, sp
}

// link makes a span the newest of its key and its tier.
func (s *store) link(in *tier, ref mem.Ref) (mem.Handle, *span) {
	h, sp := s.spans.New()
	*sp = span{entry: ref, inRing: links{h, h}, inQueue: links{previous: in.last}}

	e := s.entry(ref)
	e.head().spans++
	r := e.ring(in.ring)
	if r.count++; r.first == 0 {
		r.first = h
	} else {
		first := s.spans.At(r.first)
		sp.inRing = links{first.inRing.previous, r.first}
		s.spans.At(first.inRing.previous).inRing.next = h
		first.inRing.previous = h
	}

	if in.count++; in.last == 0 {
		in.first = h
	} else {
		s.spans.At(in.last).inQueue.next = h
	}
	in.last = h
	return h, sp
}

// unlink takes a span out of both lists. It is still there to be read, until free.
func (s *store) unlink(in *tier, h mem.Handle) {
	sp := s.spans.At(h)
	r := s.entry(sp.entry).ring(in.ring)
	if r.count--; r.count == 0 {
		r.first = 0
	} else {
		s.spans.At(sp.inRing.previous).inRing.next = sp.inRing.next
		s.spans.At(sp.inRing.next).inRing.previous = sp.inRing.previous
		if r.first == h {
			r.first = sp.inRing.next
		}
	}

	in.count--
	if sp.inQueue.previous == 0 {
		in.first = sp.inQueue.next
	} else {
		s.spans.At(sp.inQueue.previous).inQueue.next = sp.inQueue.next
	}
	if sp.inQueue.next == 0 {
		in.last = sp.inQueue.previous
	} else {
		s.spans.At(sp.inQueue.next).inQueue.previous = sp.inQueue.previous
	}
}

func (s *store) free(h mem.Handle) {
	sp := s.spans.At(h)
	if sp.extra != 0 {
		*s.extras.At(sp.extra) = extra{}
		s.extras.Free(sp.extra)
	}
	s.release(sp.entry)
	s.spans.Free(h)
}

// appendRing appends one key's spans in a tier, oldest first. The entry may be zero.
func (s *store) appendRing(found []mem.Handle, in *tier, ref mem.Ref) []mem.Handle {
	if ref == 0 {
		return found
	}
	r := s.entry(ref).ring(in.ring)
	for h, left := r.first, r.count; left > 0; left-- {
		found = append(found, h)
		h = s.spans.At(h).inRing.next
	}
	return found
}

// appendQueue appends all the spans of a tier, oldest first.
func (s *store) appendQueue(found []mem.Handle, in *tier) []mem.Handle {
	for h := in.first; h != 0; h = s.spans.At(h).inQueue.next {
		found = append(found, h)
	}
	return found
}

func (s *store) older(a, b mem.Handle) int { return s.spans.At(a).Compare(&s.spans.At(b).Stamp) }
