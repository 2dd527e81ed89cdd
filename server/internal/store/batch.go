package store

import (
	"context"
	"strings"
)

// rowsPerInsert spreads a statement's fixed cost, while it stays quick to prepare.
const rowsPerInsert = 32

// batch is rows for one table.
type batch struct {
	table   string
	columns []string
	// onConflict, if set, is the clause for a row whose key is taken. No two rows of the batch may then share a key.
	onConflict string
	count      int
	// row appends the values of the ith.
	row func(values []any, i int) []any
}

// add stores a batch.
func (tx *transaction) add(ctx context.Context, rows batch) error {
	if rows.onConflict == "" && rows.count > rowsPerInsert {
		return tx.engine.load(ctx, tx, rows)
	}
	return tx.insert(ctx, rows)
}

// insert stores a batch with statements of several rows.
func (tx *transaction) insert(ctx context.Context, rows batch) error {
	rest := rows.count % rowsPerInsert
	if err := tx.insertRange(ctx, rows, 0, rows.count-rest, rowsPerInsert); err != nil {
		return err
	}
	return tx.insertRange(ctx, rows, rows.count-rest, rows.count, rest)
}

func (tx *transaction) insertRange(ctx context.Context, rows batch, start, end, step int) error {
	if start == end {
		return nil
	}
	statement, err := tx.PrepareContext(ctx, rows.statement(tx.engine, step))
	if err != nil {
		return err
	}
	defer statement.Close()
	var values []any
	for ; start < end; start += step {
		values = values[:0]
		for i := range step {
			values = rows.row(values, start+i)
		}
		if _, err := statement.ExecContext(ctx, values...); err != nil {
			return err
		}
	}
	return nil
}

// statement spells an INSERT of so many rows.
func (b batch) statement(e engine, count int) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = parameters(e.parameter, i*len(b.columns)+1, len(b.columns))
	}
	return e.insert() + " INTO " + b.table + " (" + strings.Join(b.columns, ", ") + ") VALUES " +
		strings.Join(rows, ", ") + " " + b.onConflict
}

// parameters spells a list of them in brackets.
func parameters(spell func(int) string, first, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = spell(first + i)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// lastOfEach drops the items that a later one with the same key replaces.
func lastOfEach[T any, K comparable](items []T, keyOf func(T) K) []T {
	places := make(map[K]int, len(items))
	var kept []T
	for _, item := range items {
		if place, seen := places[keyOf(item)]; seen {
			kept[place] = item
			continue
		}
		places[keyOf(item)] = len(kept)
		kept = append(kept, item)
	}
	return kept
}
