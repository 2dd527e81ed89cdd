package store

import "context"

// blockBits gives the size of a block at each level. It is part of the stored format.
var blockBits = [...]int{8, 16}

// blocksPerRead keeps a search that soon fills its page from reading all of the top level.
const blocksPerRead = 256

// span sums up the events of one type in one block. An index on type and time would cost two scattered writes
// for each event, and still not give a range of times in the order of cursors.
type span struct {
	level int
	block int64
	name  string
	stretch
	earliest, latest int64
}

// summarize returns the spans of events at one level.
func summarize(events []Derived, level int) []span {
	var spans []span
	newest := map[string]int{}
	for i := range events {
		e := &events[i]
		block := e.Cursor >> blockBits[level]
		if place, seen := newest[e.Type]; seen && spans[place].block == block {
			s := &spans[place]
			s.last, s.earliest, s.latest = e.Cursor, min(s.earliest, e.Occurred), max(s.latest, e.Occurred)
			continue
		}
		newest[e.Type] = len(spans)
		spans = append(spans, span{level, block, e.Type, stretch{e.Cursor, e.Cursor}, e.Occurred, e.Occurred})
	}
	return spans
}

func (n *Network) spanRows(events []Derived) batch {
	var spans []span
	for level := range blockBits {
		spans = append(spans, summarize(events, level)...)
	}
	return batch{
		table:   "spans",
		columns: []string{"network", "level", "block", "key", "first_cursor", "last_cursor", "earliest", "latest"},
		onConflict: `ON CONFLICT (network, level, block, key) DO UPDATE SET last_cursor = excluded.last_cursor,
			earliest = CASE WHEN excluded.earliest < spans.earliest THEN excluded.earliest ELSE spans.earliest END,
			latest = CASE WHEN excluded.latest > spans.latest THEN excluded.latest ELSE spans.latest END`,
		count: len(spans),
		row: func(values []any, i int) []any {
			s := &spans[i]
			return append(values, n.number, s.level, s.block, key(s.name), s.first, s.last, s.earliest, s.latest)
		},
	}
}

// descend collects from the parts of a stretch that may hold a match, going by a level's spans and those below.
func (s *search) descend(ctx context.Context, level int, within stretch) error {
	if level < 0 {
		return s.collect(ctx, within)
	}
	lastBlock := within.last >> blockBits[level]
	for block := within.first >> blockBits[level]; block <= lastBlock && !s.full; block += blocksPerRead {
		parts, err := s.candidates(ctx, level, block, min(block+blocksPerRead-1, lastBlock))
		if err != nil {
			return err
		}
		for _, part := range parts {
			part = stretch{max(part.first, within.first), min(part.last, within.last)}
			if err := s.descend(ctx, level-1, part); err != nil {
				return err
			}
		}
	}
	return nil
}

// candidates returns, for each of some blocks that may hold a match, where in the block it would be.
func (s *search) candidates(ctx context.Context, level int, firstBlock, lastBlock int64) ([]stretch, error) {
	filter, args := s.filter("key", key, "earliest", "latest", s.network, level, firstBlock, lastBlock)
	return list(ctx, s.db, func(part *stretch) []any { return []any{&part.first, &part.last} }, `
		SELECT min(first_cursor), max(last_cursor) FROM spans
		WHERE network = $1 AND level = $2 AND block BETWEEN $3 AND $4`+filter+` GROUP BY block ORDER BY block`, args...)
}

// pruneSpans deletes the spans of the blocks that ended with a stretch of pruned events.
func (n *Network) pruneSpans(ctx context.Context, tx *transaction, pruned stretch) error {
	for level, bits := range blockBits {
		_, err := tx.exec(ctx, `DELETE FROM spans WHERE network = $1 AND level = $2 AND block >= $3 AND block < $4`,
			n.number, level, pruned.first>>bits, (pruned.last+1)>>bits)
		if err != nil {
			return err
		}
	}
	return nil
}
