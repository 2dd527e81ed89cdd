package store

import (
	"context"
	"time"
)

// Version is one save of a network's rules. Commit replaces one whose number is taken.
type Version struct {
	Number          int
	Saved           time.Time
	Author, Comment string
	Source          []byte
}

func (v *Version) fields() []any { return []any{&v.Number, millis{&v.Saved}, &v.Author, &v.Comment} }

func (n *Network) versionRows(versions []Version) batch {
	versions = lastOfEach(versions, func(v Version) int { return v.Number })
	return batch{
		table:   "versions",
		columns: []string{"network", "number", "saved", "author", "comment", "source"},
		onConflict: `ON CONFLICT (network, number) DO UPDATE SET
			saved = excluded.saved, author = excluded.author, comment = excluded.comment, source = excluded.source`,
		count: len(versions),
		row: func(values []any, i int) []any {
			v := &versions[i]
			return append(values, n.number, v.Number, v.Saved.UnixMilli(), blob(v.Author), blob(v.Comment), blob(v.Source))
		},
	}
}

// Versions lists them, newest first and without their sources.
func (n *Network) Versions(ctx context.Context) ([]Version, error) {
	return list(ctx, n.store.readers, (*Version).fields,
		`SELECT number, saved, author, comment FROM versions WHERE network = $1 ORDER BY number DESC`, n.number)
}

// Version returns one, with its source.
func (n *Network) Version(ctx context.Context, number int) (Version, error) {
	var v Version
	err := n.store.readers.QueryRowContext(ctx,
		`SELECT number, saved, author, comment, source FROM versions WHERE network = $1 AND number = $2`,
		n.number, number).Scan(append(v.fields(), &v.Source)...)
	return v, orNotFound(err)
}
