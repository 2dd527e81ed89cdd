package replay

import (
	"cmp"
	"container/heap"
	"fmt"
	"os"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/wire"
)

const (
	// sortMemory is how many bytes of records and their index are gathered before they go to disk.
	sortMemory = 32 << 20
	entrySize  = 24
	// blockSize is about how much of each pile is in memory during the merge.
	blockSize = 64 << 10
	// The merge hands on sortedBatch events at once, or fewer if they have sortedBytes.
	sortedBatch = 2048
	sortedBytes = 4 << 20
)

// sorter is an external merge sort by time, which keeps the order of equal times.
// It writes sorted piles of records to one temporary file, and merges them at the end.
//
// A record is the event's time, the index of its type, a count of slots and their values,
// and if places are kept, the number of its input and its line.
type sorter struct {
	next   stage
	types  *event.Catalog
	memory int
	// keepsPlaces costs speed where inputs overlap in time, since a span has only one.
	keepsPlaces bool
	inputs      []string

	gathered wire.Writer
	index    []recordEntry
	// sorted is reused for each pile.
	sorted []byte

	piles    pileHeap
	file     *os.File
	fileSize int64
}

// recordEntry locates one of the gathered records.
type recordEntry struct {
	time       int64
	start, end int
}

func newSorter(next stage, types *event.Catalog, memory int) *sorter {
	return &sorter{next: next, types: types, memory: memory}
}

func (s *sorter) take(events span) error {
	for i := range events.events {
		s.gather(events, i)
		if len(s.gathered.Bytes)+len(s.index)*entrySize >= s.memory {
			if err := s.spill(); err != nil {
				return fmt.Errorf("--sort cannot write its temporary file: %w", err)
			}
		}
	}
	return nil
}

func (s *sorter) gather(events span, i int) {
	e := &events.events[i]
	t, _ := e.Time()
	slots := len(e.Type().Attributes)
	for e.Given(slots - 1).IsAbsent() {
		slots--
	}
	start := len(s.gathered.Bytes)
	s.gathered.Int(t)
	s.gathered.Count(e.Type().Index)
	s.gathered.Count(slots)
	for slot := range slots {
		s.gathered.Value(e.Given(slot))
	}
	if s.keepsPlaces {
		if len(s.inputs) == 0 || s.inputs[len(s.inputs)-1] != events.input {
			s.inputs = append(s.inputs, events.input)
		}
		s.gathered.Count(len(s.inputs) - 1)
		s.gathered.Count(events.lines[i])
	}
	s.index = append(s.index, recordEntry{t, start, len(s.gathered.Bytes)})
}

// sortGathered moves the gathered records to s.sorted, and returns the sizes of
// blocks of whole records that cover it.
func (s *sorter) sortGathered() (blocks []int) {
	slices.SortFunc(s.index, func(a, b recordEntry) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.start, b.start))
	})
	s.sorted = slices.Grow(s.sorted[:0], len(s.gathered.Bytes))
	for _, entry := range s.index {
		if len(blocks) == 0 || blocks[len(blocks)-1] >= blockSize {
			blocks = append(blocks, 0)
		}
		s.sorted = append(s.sorted, s.gathered.Bytes[entry.start:entry.end]...)
		blocks[len(blocks)-1] += entry.end - entry.start
	}
	s.gathered.Bytes, s.index = s.gathered.Bytes[:0], s.index[:0]
	return blocks
}

func (s *sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "portent-sort-"); err != nil {
			return err
		}
		// Where an open file can lose its name, not even a killed run leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	s.piles = append(s.piles, &pile{number: len(s.piles), offset: s.fileSize, blocks: s.sortGathered()})
	s.fileSize += int64(len(s.sorted))
	_, err = s.file.Write(s.sorted)
	return err
}

func (s *sorter) end() error {
	// The last pile stays in memory, so a small input needs no file.
	if len(s.sortGathered()) > 0 {
		s.piles = append(s.piles, &pile{number: len(s.piles), records: wire.Reader{Bytes: s.sorted}})
	}
	s.gathered.Bytes, s.index = nil, nil
	for _, p := range s.piles {
		if _, err := p.advance(s.file); err != nil {
			return err
		}
	}
	heap.Init(&s.piles)
	if err := s.merge(); err != nil {
		return err
	}
	return s.next.end()
}

func (s *sorter) merge() error {
	var events []event.Event
	var values []event.Value
	var places []place
	for size := 0; len(s.piles) > 0; {
		first := s.piles[0]
		unread := len(first.records.Bytes)
		var e event.Event
		e, values = first.read(s.types, values)
		var at place
		if s.keepsPlaces {
			at = place{s.inputs[first.records.Below(len(s.inputs))], int(first.records.Uint())}
		}
		events, places = append(events, e), append(places, at)
		size += unread - len(first.records.Bytes)
		more, err := first.advance(s.file)
		switch {
		case err != nil:
			return err
		case more:
			heap.Fix(&s.piles, 0)
		default:
			heap.Pop(&s.piles)
		}
		if len(events) == sortedBatch || size >= sortedBytes || len(s.piles) == 0 {
			if err := s.handOn(events, places); err != nil {
				return err
			}
			events, values, places, size = events[:0], values[:0], places[:0], 0
		}
	}
	return nil
}

// handOn makes a span of each run of events from one input.
func (s *sorter) handOn(events []event.Event, places []place) error {
	var lines []int
	for i, at := range places {
		if lines = append(lines, at.line); i+1 < len(places) && places[i+1].input == at.input {
			continue
		}
		if err := s.next.take(span{input: at.input, events: events[i+1-len(lines) : i+1], lines: lines}); err != nil {
			return err
		}
		lines = lines[:0]
	}
	return nil
}

// close removes the temporary file.
func (s *sorter) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
