package store

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func slowTimeline(events []Derived, after Place, q Query) (page []Derived) {
	for _, e := range events {
		if e.Place().Compare(after) > 0 && (len(q.Types) == 0 || slices.Contains(q.Types, e.Type)) && (q.To == nil || e.Occurred < *q.To) {
			page = append(page, e)
		}
	}
	slices.SortFunc(page, func(a, b Derived) int { return a.Place().Compare(b.Place()) })
	return page[:min(len(page), q.Limit)]
}

func TestATimelineIsTheEventsSortedByTime(t *testing.T) {
	bulky(t)
	onBoth(t, func(t *testing.T, d database) {
		const count, pruned = 1<<16 + 2000, 300
		n, random, results := network(t, d.open(t), "a"), rand.New(rand.NewPCG(1, 2)), &Results{}
		for cursor := range int64(count) {
			e := randomEvent(random, cursor+1)
			if cursor/1000%8 == 1 {
				e.Occurred = cursor / 1000 * 1000 // one instant fills several blocks
			}
			results.Derived = append(results.Derived, e)
		}
		commit(t, n, results)
		check(t, n.Prune(t.Context(), at(pruned+1)))
		kept := results.Derived[pruned:]
		for range 150 {
			after := results.Derived[[]int{random.IntN(count), random.IntN(2000), count - 1 - random.IntN(2500)}[random.IntN(3)]].Place()
			q := Query{Limit: 1 + random.IntN(400), Types: [][]string{nil, {"rare"}, {"rare", "some"}}[random.IntN(3)]}
			if random.IntN(3) == 0 {
				after.Cursor, q.To = 0, new(after.Time+random.Int64N(500))
			}
			cursors := func(events []Derived) (all []int64) {
				for _, e := range events {
					all = append(all, e.Cursor)
				}
				return all
			}
			equal(t, cursors(must(n.Timeline(t.Context(), after, q))), cursors(slowTimeline(kept, after, q)))
		}
		latest := slices.MaxFunc(kept, func(a, b Derived) int { return a.Place().Compare(b.Place()) })
		equal(t, must(n.Latest(t.Context(), nil)), latest.Occurred)
	})
}

func TestATimelineOfLargeEventsComesInSmallPages(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		n, results := network(t, d.open(t), "a"), alerts(5, 400<<10, 0)
		results.Derived[0].JSON = alerts(1, 2<<20, 0).Derived[0].JSON
		for i, time := range []int64{3, 5, 1, 4, 2} {
			results.Derived[i].Occurred = time
		}
		commit(t, n, results)
		var pages [][]int64
		for after := (Place{}); ; {
			var times []int64
			for _, e := range must(n.Timeline(t.Context(), after, Query{Limit: 100})) {
				times, after = append(times, e.Occurred), e.Place()
			}
			if times == nil {
				break
			}
			pages = append(pages, times)
		}
		equal(t, pages, [][]int64{{1, 2}, {3}, {4, 5}})
	})
}
