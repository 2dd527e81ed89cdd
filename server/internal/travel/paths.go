package travel

import (
	"context"
	"math"

	"github.com/portent-cep/portent/internal/graph"
)

// ContinuousPath returns the shortest path whose edges are all alive throughout a range, or nil.
func (p *Past) ContinuousPath(ctx context.Context, a, b string, from, to int64) ([]string, error) {
	var links *graph.Links
	err := p.walk(ctx, from, to, func(g *graph.Graph) { links = g.Links() }, func(s *Step) bool {
		for _, pair := range s.Removed {
			links.Remove(pair)
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	return links.Path(a, b, math.MaxInt), nil
}

// BestPath returns the shortest path of any one snapshot in a range, or nil, and the first time that has one so short.
func (p *Past) BestPath(ctx context.Context, a, b string, from, to int64) (best []string, at int64, err error) {
	var links *graph.Links
	// Only a new edge can shorten a path, and a time may have several steps.
	now, grown, most := from, true, math.MaxInt
	look := func() {
		if grown {
			if path := links.Path(a, b, most); path != nil {
				best, at, most = path, now, len(path)-2
			}
		}
	}
	err = p.walk(ctx, from, to, func(g *graph.Graph) { links = g.Links() }, func(s *Step) bool {
		if s.Time > now {
			look()
			now, grown = s.Time, false
		}
		for _, pair := range s.Added {
			links.Add(pair)
			grown = true
		}
		for _, pair := range s.Removed {
			links.Remove(pair)
		}
		return most > 0
	})
	if err == nil {
		look()
	}
	return best, at, err
}
