package store

import (
	"context"
	"time"
)

const maxRecordBytes = 64 << 10

// Refusal is an input that gave no event, or an event that was set aside or late.
type Refusal struct {
	// Cursor is given by Commit, and rises.
	Cursor   int64
	Received time.Time
	// Source is a token's or a producer's name.
	Source string
	// Entry is the journal's position of the batch, and Line the record's within it.
	Entry uint64
	Line  int
	// Kind is "refused", "set aside" or "late".
	Kind, Reason string
	// Record is what was sent, which may be any bytes, cut at 64 KiB.
	Record []byte
}

func (n *Network) refusalRows(refusals []Refusal, lastCursor int64) batch {
	return batch{
		table:   "refusals",
		columns: []string{"network", "cursor", "received", "source", "entry", "line", "kind", "reason", "record"},
		count:   len(refusals),
		row: func(values []any, i int) []any {
			r := &refusals[i]
			return append(values, n.number, lastCursor+1+int64(i), r.Received.UnixMilli(), blob(r.Source), int64(r.Entry),
				r.Line, blob(r.Kind), blob(r.Reason), blob(r.Record[:min(len(r.Record), maxRecordBytes)]))
		},
	}
}

// Refusals lists those after a cursor, oldest first.
func (n *Network) Refusals(ctx context.Context, after int64, limit int) ([]Refusal, error) {
	fields := func(r *Refusal) []any {
		return []any{&r.Cursor, millis{&r.Received}, &r.Source, position{&r.Entry}, &r.Line, &r.Kind, &r.Reason, &r.Record}
	}
	return list(ctx, n.store.readers, fields, `
		SELECT cursor, received, source, entry, line, kind, reason, record FROM refusals
		WHERE network = $1 AND cursor > $2 ORDER BY cursor LIMIT $3`, n.number, after, atMost(limit))
}
