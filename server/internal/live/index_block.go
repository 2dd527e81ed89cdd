package live

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/trace"
	"github.com/portent-cep/portent/internal/wire"
)

// block sums up some entries of the journal, so that a replay for one key can pass over them unread.
type block struct {
	first, last uint64
	// plain is set if they are only batches and moves of the clock, to a running engine. Any other entry is a block of its own.
	plain, failed bool
	bytes         int64
	// after is where they left the machine.
	after standing
	// keys has the fingerprints of their events, under scheme.
	scheme uint64
	keys   filter
	// alerts has alertPrint of each event that they derived, in order.
	alerts []byte
}

// standing is all that a plain entry changes, but for the rules' own state.
type standing struct {
	at       int64
	latest   mark
	inputs   uint64
	derived  int64
	progress trace.Progress
}

func (m *machine) standing() standing {
	s := standing{at: m.At, latest: m.Latest, inputs: m.Inputs, derived: m.Derived}
	if m.engine != nil {
		s.progress = backstage.Of(m.engine).Progress()
	}
	return s
}

const alertPrintSize = 4

func appendAlertPrint(prints []byte, id string) []byte {
	return binary.LittleEndian.AppendUint32(prints, uint32(xxh3.HashString(id)))
}

// derivedBefore is the cursor before the block's first derived event.
func (b *block) derivedBefore() int64 { return b.after.derived - int64(len(b.alerts)/alertPrintSize) }

// filter is a Bloom filter in which a fingerprint sets five bits of one word. It errs about once in 200.
type filter []byte

const printsPerWord = 4

func newFilter(prints []uint64) filter {
	f := make(filter, (len(prints)+printsPerWord-1)/printsPerWord*8)
	for _, p := range prints {
		word, bits := f.place(p)
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|bits)
	}
	return f
}

func (f filter) place(p uint64) (word []byte, bits uint64) {
	return f[p>>32*uint64(len(f)/8)>>32*8:], 1<<(p&63) | 1<<(p>>6&63) | 1<<(p>>12&63) | 1<<(p>>18&63) | 1<<(p>>24&63)
}

func (f filter) mayHaveAny(prints []uint64) bool {
	return len(f) > 0 && slices.ContainsFunc(prints, func(p uint64) bool {
		word, bits := f.place(p)
		return binary.LittleEndian.Uint64(word)&bits == bits
	})
}

func (b *block) save(w *wire.Writer) {
	s, p := &b.after, &b.after.progress
	for _, n := range []uint64{b.first, b.last, b.scheme, s.inputs, p.Arrived, p.Numbered} {
		w.Uint(n)
	}
	for _, n := range []int64{b.bytes, s.at, s.latest.Time, s.derived, p.Greatest, p.Watermark} {
		w.Int(n)
	}
	for _, flag := range []bool{b.plain, b.failed, s.latest.Set, p.Started} {
		w.Bool(flag)
	}
	w.Block(b.keys)
	w.Block(b.alerts)
}

func loadBlock(r *wire.Reader) *block {
	b := &block{}
	s, p := &b.after, &b.after.progress
	for _, n := range []*uint64{&b.first, &b.last, &b.scheme, &s.inputs, &p.Arrived, &p.Numbered} {
		*n = r.Uint()
	}
	for _, n := range []*int64{&b.bytes, &s.at, &s.latest.Time, &s.derived, &p.Greatest, &p.Watermark} {
		*n = r.Int()
	}
	for _, flag := range []*bool{&b.plain, &b.failed, &s.latest.Set, &p.Started} {
		*flag = r.Bool()
	}
	b.keys, b.alerts = r.Block(), r.Block()
	r.Require(len(b.keys)%8 == 0 && len(b.alerts)%alertPrintSize == 0)
	return b
}
