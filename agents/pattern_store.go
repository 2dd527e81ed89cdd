package agents

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

// A key's state is a tree of links, in which partial matches share what they have in common:
//
//	state: patternHead | partials ─▶ link | cells ─▶ its parent ─▶ … ─▶ the match's first link
//	                                  └▶ takenEvent | attributes
//
// All are blocks of the host's memory. Links and events count their users.

type patternHead struct {
	due      int64
	partials uint32
}

// partial is a partial match. A key's are in the order of the events that they took, and
// of the steps that took them, and one comes after all that extend it.
type partial struct {
	// start is the takenEvent that it began with.
	link, start mem.Ref
	open        ways
	// step is that of the link, or noStep.
	step uint8
	// matched is set once a match with the same start has been reported.
	matched bool
}

const noStep = maxSteps + 1

// link is one event in one step of the matches that pass through it.
type link struct {
	users         uint32
	parent, event mem.Ref
	// earlier is the last link of the step before, so that finding a step costs the same however long the repetitions.
	earlier mem.Ref
	// taken counts the step's events so far, and length the match's.
	taken, length uint32
	probe, step   uint16
}

// takenEvent is an event that some match has taken.
type takenEvent struct {
	users, operand uint32
	// serial orders the events of a key.
	serial uint64
	time   int64
	mark   agent.Mark
}

// matchStore holds the partial matches of all of a shard's keys.
type matchStore struct {
	memory *mem.Arena
	kept   shapes
	cells  []linkCell
	// linkSize includes the cells.
	linkSize int

	serial uint64
	packed []byte
	events unpacker
}

func (s *matchStore) link(ref mem.Ref) *link { return mem.At[link](s.memory.Bytes(ref), 0) }

func (s *matchStore) taken(ref mem.Ref) *takenEvent {
	return mem.At[takenEvent](s.memory.Bytes(ref), 0)
}

func (s *matchStore) head(state mem.Ref) *patternHead {
	return mem.At[patternHead](s.memory.Bytes(state), 0)
}

func (s *matchStore) partials(state mem.Ref) []partial {
	if state == 0 {
		return nil
	}
	block := s.memory.Bytes(state)
	return mem.SliceAt[partial](block, uint32(mem.SizeOf[patternHead]()), mem.At[patternHead](block, 0).partials)
}

// setPartials replaces those of a state, which is zero if there are none.
func (s *matchStore) setPartials(state *mem.Ref, partials []partial) {
	if len(partials) == 0 {
		s.memory.Free(*state)
		*state = 0
		return
	}
	size := mem.SizeOf[patternHead]() + len(partials)*mem.SizeOf[partial]()
	if *state == 0 {
		*state = s.memory.New(size)
	} else if room := len(s.memory.Bytes(*state)); room < size || room > 4*size {
		s.memory.Free(*state)
		*state = s.memory.New(size + size/2)
	}
	s.head(*state).partials = uint32(len(partials))
	copy(s.partials(*state), partials)
}

// keep stores an event, which a link must then use.
func (s *matchStore) keep(e *event.Event, head takenEvent) mem.Ref {
	s.packed = appendPacked(s.packed[:0], e, s.kept[head.operand].slots)
	ref := s.memory.New(mem.SizeOf[takenEvent]() + len(s.packed))
	s.serial++
	head.serial = s.serial
	block := s.memory.Bytes(ref)
	*mem.At[takenEvent](block, 0) = head
	copy(block[mem.SizeOf[takenEvent]():], s.packed)
	return ref
}

// event unpacks a takenEvent, which is good until s.events is reset.
func (s *matchStore) event(ref mem.Ref) *event.Event {
	block := s.memory.Bytes(ref)
	return s.events.unpack(s.kept[mem.At[takenEvent](block, 0).operand], block, uint32(mem.SizeOf[takenEvent]()))
}

// extend returns a link without users, whose cells are clear. The parent may be zero.
func (s *matchStore) extend(parent, taken mem.Ref, by *probe) (mem.Ref, *link) {
	ref := s.memory.New(s.linkSize)
	if len(s.cells) > 0 {
		clear(s.memory.Bytes(ref))
	}
	k := s.link(ref)
	*k = link{parent: parent, event: taken, earlier: parent, taken: 1, length: 1, probe: uint16(by.id), step: uint16(by.step)}
	s.taken(taken).users++
	if parent != 0 {
		before := s.link(parent)
		before.users++
		if k.length += before.length; before.step == k.step {
			k.earlier, k.taken = before.earlier, before.taken+1
		}
	}
	return ref, k
}

// release gives up one use of a link, and frees what only that kept.
func (s *matchStore) release(ref mem.Ref) {
	for ref != 0 {
		k := s.link(ref)
		if k.users--; k.users > 0 {
			return
		}
		e := s.taken(k.event)
		if e.users--; e.users == 0 {
			s.memory.Free(k.event)
		}
		for i := range s.cells {
			s.cells[i].running.Free(s.cell(&s.cells[i], ref))
		}
		parent := k.parent
		s.memory.Free(ref)
		ref = parent
	}
}

// lastOf returns a match's last link in a step, or zero.
func (s *matchStore) lastOf(ref mem.Ref, step int) mem.Ref {
	for ref != 0 {
		k := s.link(ref)
		if int(k.step) == step {
			break
		}
		ref = k.earlier
	}
	return ref
}

// chain lists a match's links, oldest first, in the room of into.
func (s *matchStore) chain(ref mem.Ref, into []mem.Ref) []mem.Ref {
	for into = into[:0]; ref != 0; ref = s.link(ref).parent {
		into = append(into, ref)
	}
	slices.Reverse(into)
	return into
}

// Drop frees a state.
func (s *matchStore) Drop(state mem.Ref) {
	for _, m := range s.partials(state) {
		s.release(m.link)
	}
	s.memory.Free(state)
}
