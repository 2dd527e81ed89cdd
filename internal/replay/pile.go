package replay

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/wire"
)

// pile is a sorter's records in time order, read a block at a time.
type pile struct {
	// number orders equal times: a lower pile came earlier in the input.
	number int
	// time is that of the next record, and records holds what follows it.
	time    int64
	records wire.Reader
	// blocks has the sizes of those still in the file, from offset on.
	blocks []int
	offset int64
}

// advance reads the time of the next record, if there is one.
func (p *pile) advance(file io.ReaderAt) (more bool, err error) {
	if len(p.records.Bytes) == 0 && len(p.blocks) > 0 {
		// Events not yet handed on still borrow the last block, so this one is new.
		p.records.Bytes = make([]byte, p.blocks[0])
		_, err = file.ReadAt(p.records.Bytes, p.offset)
		p.offset, p.blocks = p.offset+int64(p.blocks[0]), p.blocks[1:]
	}
	if more = len(p.records.Bytes) > 0; more {
		p.time = p.records.Int()
	}
	if err = cmp.Or(err, p.records.Err); err != nil {
		return false, fmt.Errorf("--sort cannot read its temporary file: %w", err)
	}
	return more, nil
}

// read reads the rest of the record into slots that it appends to values.
func (p *pile) read(types *event.Catalog, values []event.Value) (event.Event, []event.Value) {
	t := types.Types[p.records.Below(len(types.Types))]
	start := len(values)
	for range p.records.Below(len(t.Attributes) + 1) {
		values = append(values, p.records.Value())
	}
	// The engine stamps DetectionTime, which should need no allocation.
	for len(values)-start <= event.DetectionSlot {
		values = append(values, event.Value{})
	}
	return event.Make(t, slices.Clip(values[start:])), values
}

// pileHeap is a heap.Interface with the earliest record on top.
type pileHeap []*pile

func (h pileHeap) Len() int      { return len(h) }
func (h pileHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *pileHeap) Push(p any)   { *h = append(*h, p.(*pile)) }

func (h pileHeap) Less(i, j int) bool {
	return h[i].time < h[j].time || h[i].time == h[j].time && h[i].number < h[j].number
}

func (h *pileHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
