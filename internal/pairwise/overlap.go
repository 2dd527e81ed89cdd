package pairwise

import "slices"

// maxTileTicks holds a table to 64 MiB.
const maxTileTicks = 1 << 18

// overlapTable gives, for each lane, the sum of the returns that overlap any interval (s, t]: those
// that have begun before t, less those that have ended by s. So a pair costs one product for each
// interval of the series that streams past, and no matrix is ever held.
//
// The sums change only where one of the tile's series ticks. Line 2k has the returns that have
// ended, and line 2k+1 those that have begun, once k such instants have passed.
type overlapTable[F float] struct {
	lines []F
	// lineAt has, in bytes, line 2k for a time between instants and line 2k-1 for the kth instant
	// itself. Either way, begunBefore and endedBy find the two lines for that time.
	lineAt []uint32
	// ticks are chained by instant while the table is built.
	ticks []chained
}

type chained struct {
	// next is a position plus one, or 0.
	lane, next   uint32
	ended, begun float64
}

func begunBefore(offset uint32) uint32 { return offset | lineBytes }

func endedBy(offset uint32) uint32 { return (offset + lineBytes) &^ lineBytes }

func (t *overlapTable[F]) build(w *Window, first, end int) {
	t.chain(w, first, end)
	lanes := lanesOf[F]()
	lines := slices.Grow(t.lines[:0], 2*lanes*(len(t.ticks)+1))[:2*lanes]
	clear(lines)
	lineAt, offset := t.lineAt, uint32(0)
	for time, link := range lineAt {
		if link == 0 {
			lineAt[time] = offset
			continue
		}
		lineAt[time], offset = offset+lineBytes, offset+2*lineBytes
		lines = append(lines, lines[len(lines)-2*lanes:]...)
		for newest := lines[len(lines)-2*lanes:]; link != 0; link = t.ticks[link-1].next {
			tick := &t.ticks[link-1]
			newest[tick.lane], newest[lanes+int(tick.lane)] = F(tick.ended), F(tick.begun)
		}
	}
	t.lines = lines
}

// chain leaves in lineAt the head of each instant's chain.
func (t *overlapTable[F]) chain(w *Window, first, end int) {
	t.lineAt, t.ticks = resized(t.lineAt, w.Span), t.ticks[:0]
	clear(t.lineAt)
	for s := first; s < end; s++ {
		sum := 0.0
		for i, last := w.Starts[s], w.Starts[s+1]-1; i <= last; i++ {
			tick := chained{lane: uint32(s - first), next: t.lineAt[w.Times[i]], ended: sum}
			if i < last {
				sum += w.Values[i+1]
			}
			tick.begun = sum
			t.ticks = append(t.ticks, tick)
			t.lineAt[w.Times[i]] = uint32(len(t.ticks))
		}
	}
}
