package table

import (
	"iter"
	"math/bits"
	"slices"
	"sync"

	"github.com/portent-cep/portent/internal/event"
)

// Contents are the rows of a table at one moment.
type Contents struct {
	*Table
	// The high half of a key's hash picks a bucket, and the low half a place in it. A
	// change copies this list and the buckets that it touches.
	buckets     []bucket
	rows, bytes int

	sorting sync.Once
	sorted  []Row
}

// bucket is a hash table with open addressing. Its length is zero or a power of two, and it is at most half full.
type bucket []Row

const (
	// bucketRows is about how many rows a bucket has when the buckets are laid out.
	bucketRows = 128
	valueBytes = 16
)

// Holding returns contents with the given rows, which are Complete. The last row for a key counts.
func (t *Table) Holding(rows []Row) *Contents {
	empty := &Contents{Table: t, buckets: make([]bucket, 1<<bits.Len(uint(len(rows)/bucketRows)))}
	return empty.with(rows, nil)
}

// Len counts the rows.
func (c *Contents) Len() int { return c.rows }

// Bytes is the size that MaxBytes bounds.
func (c *Contents) Bytes() int { return c.bytes }

// Row returns the row whose key is v, once that has the key's type, or nil.
func (c *Contents) Row(v event.Value) Row {
	switch kind := c.Columns[c.Key].Kind; {
	case v.Kind() == kind && kind != event.Double:
	case kind == event.String && event.Bool <= v.Kind() && v.Kind() <= event.Date:
		var text [32]byte
		return c.find(keyOf(event.BorrowedString(v.AppendText(text[:0]))))
	default:
		if v = exactly(v, kind, c.Zone); v.IsAbsent() {
			return nil
		}
	}
	return c.find(keyOf(v))
}

func (c *Contents) find(k key) Row {
	hash := k.hash()
	if b := c.buckets[c.bucketOf(hash)]; len(b) > 0 {
		return *b.place(k, hash, c.Key)
	}
	return nil
}

func (c *Contents) bucketOf(hash uint64) int { return int(hash>>32) & (len(c.buckets) - 1) }

// place returns where the row with a key is, or else where it belongs.
func (b bucket) place(k key, hash uint64, column int) *Row {
	for i := int(uint32(hash) >> 1); ; i++ {
		if row := &b[i&(len(b)-1)]; *row == nil || keyOf((*row)[column]) == k {
			return row
		}
	}
}

// with returns the contents without the removed keys, and then with the rows put.
func (c *Contents) with(put []Row, removed []event.Value) *Contents {
	added, gone := map[int][]Row{}, make(map[key]bool, len(removed))
	for _, v := range removed {
		gone[keyOf(v)], added[c.bucketOf(keyOf(v).hash())] = true, nil
	}
	for _, row := range put {
		i := c.bucketOf(keyOf(row[c.Key]).hash())
		added[i] = append(added[i], row)
	}
	next := &Contents{Table: c.Table, buckets: slices.Clone(c.buckets), rows: c.rows, bytes: c.bytes}
	var kept []Row
	for i, rows := range added {
		kept = kept[:0]
		for _, row := range c.buckets[i] {
			if next.count(row, -1); row != nil && !gone[keyOf(row[c.Key])] {
				kept = append(kept, row)
			}
		}
		kept = append(kept, rows...)
		next.buckets[i] = next.fill(kept)
	}
	if next.rows > 4*bucketRows*len(next.buckets) {
		return c.Holding(slices.Collect(next.all()))
	}
	return next
}

// fill makes a bucket, and counts its rows.
func (c *Contents) fill(rows []Row) bucket {
	if len(rows) == 0 {
		return nil
	}
	b := make(bucket, 1<<bits.Len(uint(2*len(rows)-1)))
	for _, row := range slices.Backward(rows) {
		k := keyOf(row[c.Key])
		if place := b.place(k, k.hash(), c.Key); *place == nil {
			*place = row
			c.count(row, 1)
		}
	}
	return b
}

func (c *Contents) count(row Row, sign int) {
	if row != nil {
		c.rows, c.bytes = c.rows+sign, c.bytes+sign*Size(row)
	}
}

// Size is what a row counts towards MaxBytes.
func Size(row Row) int {
	size := valueBytes * len(row)
	for _, v := range row {
		if v.Kind() == event.String {
			size += len(v.Str())
		} else if v.Kind() == event.Array {
			size += Size(v.Elements())
		}
	}
	return size
}

// all gives the rows in no fixed order.
func (c *Contents) all() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for _, b := range c.buckets {
			for _, row := range b {
				if row != nil && !yield(row) {
					return
				}
			}
		}
	}
}

// Rows returns the rows in the order of their keys. The caller must not change them.
func (c *Contents) Rows() []Row {
	c.sorting.Do(func() {
		c.sorted = slices.AppendSeq(make([]Row, 0, c.rows), c.all())
		slices.SortFunc(c.sorted, func(a, b Row) int { return compareKeys(a[c.Key], b[c.Key]) })
	})
	return c.sorted
}
