package firehose

import (
	"bytes"
	"container/list"
	"strconv"
)

type verdict struct {
	Key             string
	Flagged, Biased bool
}

// table holds so many keys, and forgets the least recent.
type table struct {
	size, forgotten int
	order           list.List
	byKey           map[uint64]*list.Element
}

type row struct{ key, count, sum uint64 }

// touch finds or adds a key's row, and makes it the most recent.
func (t *table) touch(key uint64) *row {
	if known := t.byKey[key]; known != nil {
		t.order.MoveToFront(known)
		return known.Value.(*row)
	}
	if len(t.byKey) == t.size {
		t.remove(t.order.Back().Value.(*row).key)
		t.forgotten++
	}
	r := &row{key: key}
	t.byKey[key] = t.order.PushFront(r)
	return r
}

func (t *table) remove(key uint64) {
	t.order.Remove(t.byKey[key])
	delete(t.byKey, key)
}

// setup is an analytic, with tables of so many keys, which are judged after so many values.
type setup struct{ stream, size, values int }

// model is the analytics as FireHose defines them. It shares nothing with the engine or the format.
type model struct {
	setup
	outer, inner table
	verdicts     []verdict
}

func runModel(s setup, text []byte) *model {
	m := &model{setup: s}
	for _, t := range []*table{&m.outer, &m.inner} {
		t.size, t.byKey = s.size, map[uint64]*list.Element{}
	}
	for line := range bytes.Lines(text) {
		if line[0] == 'p' {
			continue
		}
		fields := make([]uint64, 0, 3)
		for field := range bytes.SplitSeq(line[:len(line)-1], []byte(",")) {
			n, _ := strconv.ParseUint(string(field), 10, 64)
			fields = append(fields, n)
		}
		if s.stream == TwoLevel {
			m.assemble(fields[0], fields[1], fields[2])
		} else {
			m.judge(fields[0], fields[1], fields[2])
		}
	}
	return m
}

func (m *model) judge(key, value, truth uint64) {
	r := m.inner.touch(key)
	if r.count, r.sum = r.count+1, r.sum+value; r.count == uint64(m.values) {
		m.verdicts = append(m.verdicts, verdict{strconv.FormatUint(key, 10), r.sum <= 4, truth == 1})
	}
}

func (m *model) assemble(outer, piece, n uint64) {
	switch known := m.outer.byKey[outer]; {
	case known == nil && n != 1:
	case known != nil && known.Value.(*row).count+1 != n:
		m.outer.remove(outer)
	case n < 5:
		r := m.outer.touch(outer)
		r.count, r.sum = n, r.sum|piece<<(16*(n-1))
	default:
		m.outer.remove(outer)
		m.judge(known.Value.(*row).sum, piece%10, piece/10)
	}
}
