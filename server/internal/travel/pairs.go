package travel

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/wire"
	"github.com/portent-cep/portent/server/internal/store"
)

// Value is a pair's in one window. It is finite.
type Value struct {
	graph.Pair
	Value float64
}

// lastOfEach puts values in order, and keeps the last of each pair.
func lastOfEach(values []Value) []Value {
	slices.Reverse(values)
	slices.SortStableFunc(values, func(v, w Value) int { return comparePairs(v.Pair, w.Pair) })
	return slices.CompactFunc(values, func(v, w Value) bool { return v.Pair == w.Pair })
}

func writeValues(values []Value) []byte {
	values = lastOfEach(values)
	pairs := make([]graph.Pair, len(values))
	for i, v := range values {
		pairs[i] = v.Pair
	}
	g := graph.Of(pairs, true)
	var w wire.Writer
	writeNames(&w, g.Names)
	writeEdges(&w, g.Edges, len(g.Names))
	for _, v := range values {
		w.Double(v.Value)
	}
	return w.Bytes
}

// eachValue goes through those of one time.
func eachValue(ctx context.Context, r store.GraphReader, t int64, each func(Value)) error {
	bodies, err := r.Values(ctx, t)
	for _, body := range bodies {
		from := wire.Reader{Bytes: body}
		g := graph.Graph{Names: readNames(&from, nil)}
		for _, e := range readEdges(&from, nil, len(g.Names)) {
			each(Value{g.Pair(e), from.Double()})
		}
		if from.Err != nil {
			return fmt.Errorf("the values of a graph: %w", from.Err)
		}
	}
	return err
}

// Values returns the pairs of the window that is in force at a time, if one is, and when that ended.
func (p *Past) Values(ctx context.Context, at int64) (values []Value, ended int64, err error) {
	err = p.read(ctx, at, func(r store.GraphReader) error {
		times, err := r.ValueTimes(ctx, at-p.settings.Slide+1, at)
		if err != nil || len(times) == 0 {
			return err
		}
		ended = times[len(times)-1]
		return eachValue(ctx, r, ended, func(v Value) { values = append(values, v) })
	})
	return lastOfEach(values), ended, err
}

// Point is a pair's value in one window, or NaN if the window did not report it.
type Point struct {
	Time  int64
	Value float64
}

// Points returns a pair's values in the windows of a range. Of more than a limit it takes that many, evenly spread and with the last.
func (p *Past) Points(ctx context.Context, pair graph.Pair, from, to int64, limit int) (points []Point, err error) {
	err = p.read(ctx, from, func(r store.GraphReader) error {
		times, err := r.ValueTimes(ctx, from, to-1)
		points = make([]Point, min(len(times), limit))
		for i := 0; i < len(points) && err == nil; i++ {
			points[i] = Point{times[(i+1)*len(times)/len(points)-1], math.NaN()}
			err = eachValue(ctx, r, points[i].Time, func(v Value) {
				if v.Pair == pair {
					points[i].Value = v.Value
				}
			})
		}
		return err
	})
	return points, err
}

// Life is a time for which an edge was alive, cut to a range.
type Life struct{ From, To int64 }

// Lives returns a pair's in a range, and of more than a limit the latest.
func (p *Past) Lives(ctx context.Context, pair graph.Pair, from, to int64, limit int) (lives []Life, err error) {
	begin := func(g *graph.Graph) {
		if g.Has(pair) {
			lives = append(lives, Life{from, to})
		}
	}
	err = p.walk(ctx, from, to, begin, func(s *Step) bool {
		if slices.Contains(s.Added, pair) {
			lives = append(lives[max(0, len(lives)+1-limit):], Life{s.Time, to})
		} else if slices.Contains(s.Removed, pair) && len(lives) > 0 {
			lives[len(lives)-1].To = s.Time
		}
		return true
	})
	return lives, err
}
