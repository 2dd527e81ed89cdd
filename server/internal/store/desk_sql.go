package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

func itself[T any](value *T) []any { return []any{value} }

// conditions gathers the clauses of a query with their values. The first value is the network.
type conditions struct {
	text string
	args []any
}

func (r DeskReader) where() *conditions { return &conditions{args: []any{r.network}} }

// value spells the parameter for one.
func (c *conditions) value(v any) string {
	c.args = append(c.args, v)
	return numbered(len(c.args))
}

func (c *conditions) and(clause string) { c.text += " AND " + clause }

// among spells a list of values, which must not be empty.
func among[T any](c *conditions, values []T) string {
	for _, v := range values {
		c.args = append(c.args, v)
	}
	return parameters(numbered, len(c.args)-len(values)+1, len(values))
}

// listAmong runs a query, in which %s stands for a list, for any number of values.
func listAmong[T, V any](ctx context.Context, r DeskReader, fields func(*T) []any, query string, values []V) (all []T, err error) {
	const valuesPerQuery = 128
	for some := range slices.Chunk(values, valuesPerQuery) {
		c := r.where()
		spelt := fmt.Sprintf(query, among(c, some))
		items, err := list(ctx, r.db, fields, spelt, c.args...)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

// replacing spells the clause that overwrites some columns of a row whose key is taken.
func replacing(key string, columns ...string) string {
	settings := make([]string, len(columns))
	for i, column := range columns {
		settings[i] = column + " = excluded." + column
	}
	return "ON CONFLICT (" + key + ") DO UPDATE SET " + strings.Join(settings, ", ")
}

// names scans a list of patterns, which packNames wrote.
type names struct{ into *[]string }

func (n names) Scan(value any) error {
	if packed, _ := value.([]byte); len(packed) > 2 {
		*n.into = strings.Split(string(packed[1:len(packed)-1]), "\x00")
	}
	return nil
}

func packNames(list []string) []byte { return []byte("\x00" + strings.Join(list, "\x00") + "\x00") }
