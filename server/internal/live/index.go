package live

import (
	"iter"
	"slices"
	"sync"

	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/wire"
)

// A block ends at so many events or entries, unless a single batch has more.
const (
	blockEvents  = 1024
	blockEntries = 256
)

// index sums the journal up as it is applied, for explanations. It takes each batch as the engine left it,
// on a goroutine of its own, and writes what it has whenever a snapshot is written.
type index struct {
	mu sync.Mutex
	// through is the last entry that it has, in its files or here.
	through uint64
	unsaved []*block

	// open is the block that is being filled, or nil.
	open   *block
	prints []uint64
	events int

	rules   *Rules
	printer *explain.Fingerprinter
}

// applied is an entry that the live machine has done with.
type applied struct {
	block
	rules *Rules
	// body is nil unless the entry is a batch that could be read.
	body *source.Body
}

// add returns at once, unless the entry before is still being indexed.
func (x *index) add(a *applied) {
	x.mu.Lock()
	go func() {
		defer x.mu.Unlock()
		if a.body != nil {
			defer a.body.Release()
		}
		if a.last > x.through {
			x.extend(a)
		}
	}()
}

func (x *index) extend(a *applied) {
	if !a.plain || a.first != x.through+1 {
		x.seal()
	}
	if x.through = a.last; x.rules != a.rules {
		x.rules, x.printer = a.rules, explain.NewFingerprinter(a.rules.Model())
	}
	if x.open == nil {
		x.open = &block{first: a.first, plain: a.plain, failed: a.failed, scheme: x.printer.Scheme}
	}
	b := x.open
	b.last, b.after, b.bytes, b.alerts = a.last, a.after, b.bytes+a.bytes, append(b.alerts, a.alerts...)
	if a.body != nil {
		x.prints, x.events = x.printer.Append(x.prints, a.body.Events), x.events+len(a.body.Events)
	}
	if !a.plain || x.events >= blockEvents || b.last-b.first+1 >= blockEntries {
		x.seal()
	}
}

func (x *index) seal() {
	if x.open != nil {
		x.open.keys = newFilter(x.prints)
		x.unsaved, x.open, x.prints, x.events = append(x.unsaved, x.open), nil, x.prints[:0], 0
	}
}

// recent returns the blocks that no file has yet.
func (x *index) recent() []*block {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.seal()
	return slices.Clip(x.unsaved)
}

// openIndex goes on from the files, unless they tell of entries that the journal lacks.
func (n *Network) openIndex() error {
	_, last := n.journal.Bounds()
	if err := n.archive.KeepIndexes(0, last); err != nil {
		return err
	}
	files, err := n.archive.Indexes()
	if len(files) > 0 {
		n.checkpoints.index.through = files[len(files)-1]
	}
	return err
}

// saveIndex only logs a failure, after which explanations are slower.
func (n *Network) saveIndex() {
	x := &n.checkpoints.index
	blocks := x.recent()
	if len(blocks) == 0 {
		return
	}
	var w wire.Writer
	for _, b := range blocks {
		b.save(&w)
	}
	if err := n.archive.WriteIndex(blocks[len(blocks)-1].last, w.Bytes); err != nil {
		n.log.Warn("cannot write the index for explanations", "error", err)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.unsaved = slices.Clone(x.unsaved[len(blocks):])
}

// indexParts returns a way to read each part of the index that ends after a position, in order.
// The last two may overlap, if a file was written just now.
func (n *Network) indexParts(after uint64) (parts []func() []*block) {
	recent := n.checkpoints.index.recent()
	files, _ := n.archive.Indexes() // What cannot be read is a gap, as below.
	for _, last := range files {
		if last > after {
			parts = append(parts, func() []*block { return n.readIndex(last) })
		}
	}
	return append(parts, func() []*block { return recent })
}

func (n *Network) readIndex(last uint64) (blocks []*block) {
	body, err := n.archive.ReadIndex(last)
	r := &wire.Reader{Bytes: body, Err: err}
	for len(r.Bytes) > 0 {
		blocks = append(blocks, loadBlock(r))
	}
	if r.Err != nil {
		return nil
	}
	return blocks
}

// blocks yields those that end after a position, in order. There may be gaps between them.
func (n *Network) blocks(after uint64) iter.Seq[*block] {
	return func(yield func(*block) bool) {
		for _, part := range n.indexParts(after) {
			for _, b := range part() {
				if b.last <= after {
					continue
				}
				if after = b.last; !yield(b) {
					return
				}
			}
		}
	}
}
