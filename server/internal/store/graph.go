package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
)

// Graph holds the past of one of a network's graphs, in bodies that the package travel reads and writes. Its tables are:
//
//   - graphs, with its progress;
//   - graph_blocks, its log: each checkpoint is followed by blocks of changes, whose base is its number;
//   - graph_values, with the pairs of each window.
type Graph struct {
	network *Network
	key     []byte
}

// Graph returns the one of a name, which is empty until it is written to.
func (n *Network) Graph(name string) *Graph { return &Graph{n, key(name)} }

// ErrOvertaken is the error for a write to a graph that another has written to meanwhile.
var ErrOvertaken = errors.New("another writer has gone on with the graph")

// GraphProgress says how far a graph has followed its network. Its times are the events' own.
type GraphProgress struct {
	// Cursor is that of the last derived event that it has seen.
	Cursor int64
	// Earliest and Latest bound all that it has been given. What is before the Horizon may have been pruned.
	Earliest, Latest, Horizon int64
}

// IsEmpty reports whether the graph has been given nothing.
func (p GraphProgress) IsEmpty() bool { return p.Latest < p.Earliest }

// GraphBlock is a checkpoint if its Base is its Number. Began is the time of the first thing in it.
type GraphBlock struct {
	Number, Base, Began int64
	Body                []byte
}

// GraphValues are pairs of one time. Their Cursor tells several of that time apart.
type GraphValues struct {
	Occurred, Cursor int64
	Body             []byte
}

// GraphReader sees one state of a graph.
type GraphReader struct {
	GraphProgress
	*Graph
	db querier
}

// Read runs a function whose queries all see one state.
func (g *Graph) Read(ctx context.Context, do func(GraphReader) error) error {
	return g.network.store.read(ctx, func(db querier) error {
		progress, err := g.progress(ctx, db)
		if err != nil {
			return err
		}
		return do(GraphReader{progress, g, db})
	})
}

func (g *Graph) with(args ...any) []any { return append([]any{g.network.number, g.key}, args...) }

const ofGraph = ` WHERE network = $1 AND key = $2`

func (g *Graph) progress(ctx context.Context, db querier) (p GraphProgress, err error) {
	err = db.QueryRowContext(ctx, `SELECT cursor, earliest, latest, horizon FROM graphs`+ofGraph, g.with()...).
		Scan(&p.Cursor, &p.Earliest, &p.Latest, &p.Horizon)
	if errors.Is(err, sql.ErrNoRows) {
		return GraphProgress{Earliest: math.MaxInt64, Latest: math.MinInt64, Horizon: math.MinInt64}, nil
	}
	return p, err
}

// blockAt returns the number and the base of the last block that began by a time, or zeros.
func (g *Graph) blockAt(ctx context.Context, db querier, t int64) (number, base int64, err error) {
	err = db.QueryRowContext(ctx, `SELECT number, base FROM graph_blocks`+ofGraph+` AND began <= $3 ORDER BY began DESC, number DESC LIMIT 1`,
		g.with(t)...).Scan(&number, &base)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return number, base, err
}

// Blocks goes through those that say what the graph was from one time through another, while each
// returns true. The first is a checkpoint. A body is good only during the call.
func (r GraphReader) Blocks(ctx context.Context, from, through int64, each func(GraphBlock) bool) error {
	last, first, err := r.blockAt(ctx, r.db, from)
	if err == nil && through > from {
		last, _, err = r.blockAt(ctx, r.db, through)
	}
	// Few at a time, since PostgreSQL sends all that was asked for even if nobody reads on.
	const blocksPerRead = 64
	for more := true; more && err == nil && first <= last; first += blocksPerRead {
		more, err = r.someBlocks(ctx, first, min(first+blocksPerRead-1, last), each)
	}
	return err
}

func (r GraphReader) someBlocks(ctx context.Context, first, last int64, each func(GraphBlock) bool) (more bool, err error) {
	rows, err := r.db.QueryContext(ctx, `SELECT number, base, began, body FROM graph_blocks`+ofGraph+` AND number BETWEEN $3 AND $4 ORDER BY number`,
		r.with(first, last)...)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	for more = true; more && rows.Next(); {
		var b GraphBlock
		if err := rows.Scan(&b.Number, &b.Base, &b.Began, (*sql.RawBytes)(&b.Body)); err != nil {
			return false, err
		}
		more = each(b)
	}
	return more, rows.Err()
}

// ValueTimes lists the times that have values, from one time through another.
func (r GraphReader) ValueTimes(ctx context.Context, from, through int64) ([]int64, error) {
	return list(ctx, r.db, itself[int64], `SELECT DISTINCT occurred FROM graph_values`+ofGraph+` AND occurred BETWEEN $3 AND $4 ORDER BY occurred`,
		r.with(from, through)...)
}

// Values returns the bodies of one time, in the order in which they came.
func (r GraphReader) Values(ctx context.Context, t int64) ([][]byte, error) {
	return list(ctx, r.db, itself[[]byte], `SELECT body FROM graph_values`+ofGraph+` AND occurred = $3 ORDER BY cursor`, r.with(t)...)
}

// Append stores blocks, of which one may replace the last, and values, if the graph is still at a cursor.
func (g *Graph) Append(ctx context.Context, cursor int64, p GraphProgress, blocks []GraphBlock, values []GraphValues) error {
	return g.network.write(ctx, func(tx *transaction, _ counters) error {
		stored, err := g.progress(ctx, tx)
		if err == nil && stored.Cursor != cursor {
			err = ErrOvertaken
		}
		exec := func(statement string, args ...any) {
			if err == nil {
				_, err = tx.exec(ctx, statement, g.with(args...)...)
			}
		}
		exec(`INSERT INTO graphs VALUES ($1, $2, $3, $4, $5, $6) `+replacing("network, key", "cursor", "earliest", "latest", "horizon"),
			p.Cursor, p.Earliest, p.Latest, p.Horizon)
		for _, b := range blocks {
			exec(`INSERT INTO graph_blocks VALUES ($1, $2, $3, $4, $5, $6) `+replacing("network, key, number", "body"), b.Number, b.Base, b.Began, b.Body)
		}
		for _, v := range values {
			exec(`INSERT INTO graph_values VALUES ($1, $2, $3, $4, $5)`, v.Occurred, v.Cursor, v.Body)
		}
		return err
	})
}

// Prune deletes what no time from a stored horizon on needs, in short transactions. Values hold for a slide.
func (g *Graph) Prune(ctx context.Context, horizon, slide int64) error {
	_, base, err := g.blockAt(ctx, g.network.store.readers, horizon)
	if err == nil {
		err = g.deleteBelow(ctx, "graph_blocks", "number", base)
	}
	if err != nil {
		return err
	}
	return g.deleteBelow(ctx, "graph_values", "occurred", horizon-slide)
}

func (g *Graph) deleteBelow(ctx context.Context, table, column string, bound int64) (err error) {
	const bodiesPerDelete = 64
	for deleted := int64(bodiesPerDelete); err == nil && deleted >= bodiesPerDelete; {
		err = g.network.write(ctx, func(tx *transaction, _ counters) (err error) {
			deleted, err = tx.exec(ctx, `DELETE FROM `+table+ofGraph+` AND `+column+` IN (
				SELECT `+column+` FROM `+table+ofGraph+` AND `+column+` < $3 ORDER BY `+column+` LIMIT $4)`, g.with(bound, bodiesPerDelete)...)
			return err
		})
	}
	return err
}

var graphTables = []string{"graphs", "graph_blocks", "graph_values"}

// emptyGraphs deletes the bulk of them.
func (n *Network) emptyGraphs(ctx context.Context) error {
	keys, err := list(ctx, n.store.readers, itself[[]byte], `SELECT key FROM graphs WHERE network = $1`, n.number)
	for i := 0; err == nil && i < len(keys); i++ {
		err = (&Graph{n, keys[i]}).Prune(ctx, math.MaxInt64, 0)
	}
	return err
}
