package store

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// slowPage is the obvious answer to a query.
func slowPage(events []Derived, pruned int64, q Query) Page {
	page := Page{Next: max(q.After, min(q.Through, int64(len(events))))}
	for _, e := range events {
		switch {
		case e.Cursor <= q.After || e.Cursor > q.Through:
		case e.Cursor <= pruned:
			page.Missed++
		case len(q.Types) > 0 && !slices.Contains(q.Types, e.Type):
		case q.From != nil && e.Occurred < *q.From, q.To != nil && e.Occurred >= *q.To:
		default:
			if page.Events = append(page.Events, e); len(page.Events) == q.Limit {
				page.Next = e.Cursor
				return page
			}
		}
	}
	return page
}

// randomEvent has a time near its cursor, with a few far off, and a type that may be rare.
func randomEvent(random *rand.Rand, cursor int64) Derived {
	e := Derived{Type: "common", Occurred: cursor + random.Int64N(20), Received: cursor}
	if random.IntN(700) == 0 {
		e.Occurred = random.Int64N(2 * cursor)
	}
	switch roll := random.IntN(1000); {
	case roll == 0:
		e.Type = "rare"
	case roll < 100:
		e.Type = "some"
	}
	return e
}

func randomQuery(random *rand.Rand, events []Derived) Query {
	size := int64(len(events))
	// Half of all bounds lie at the edge of a block.
	cursor := func() int64 {
		if random.IntN(2) == 0 {
			return random.Int64N(size + 10)
		}
		return max(random.Int64N(size)&^255+random.Int64N(3)-1, 0)
	}
	q := Query{After: cursor(), Through: cursor(), Limit: 1 + random.IntN(60)}
	if random.IntN(2) == 0 {
		q.After = 0
	}
	if random.IntN(2) == 0 {
		q.Through = math.MaxInt64
	}
	q.Types = [][]string{nil, nil, {"rare"}, {"some"}, {"rare", "absent", "common", "rare"}, {"absent"}}[random.IntN(6)]
	time := events[min(cursor(), size-1)].Occurred
	if random.IntN(2) == 0 {
		q.From = new(time)
	}
	if random.IntN(2) == 0 {
		q.To = new(time + []int64{0, 1, 400}[random.IntN(3)])
	}
	return q
}

func TestQueriesAgreeWithAScan(t *testing.T) {
	// Enough for a second block at the top level.
	size, queries := 1<<16+3000, 150
	if testing.Short() {
		size, queries = 3000, 30
	}
	onBoth(t, func(t *testing.T, d database) {
		s, random := d.open(t), rand.New(rand.NewPCG(1, 2))
		n := network(t, s, "a")
		commit(t, network(t, s, "neighbour"), alerts(600, 40, 0))
		var events []Derived
		for len(events) < size {
			start := len(events)
			for range 1 + random.IntN([]int{10, 300, 4000}[random.IntN(3)]) {
				events = append(events, randomEvent(random, int64(len(events)+1)))
			}
			commit(t, n, &Results{Derived: events[start:]})
		}
		for _, pruned := range []int{0, 255, 700, size - 2000, len(events)} {
			check(t, n.Prune(t.Context(), at(pruned+1)))
			for range queries {
				q := randomQuery(random, events)
				equal(t, must(n.Derived(t.Context(), q)), slowPage(events, int64(pruned), q))
			}
		}
		equal(t, rowsIn(t, s, "derived"), 600)
	})
}

// A search reads no events where the spans rule out a match: it does not find one that is changed behind their back.
func TestSearchSkipsBlocks(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		s := d.open(t)
		n, results := network(t, s, "a"), alerts(1000, 40, 0)
		for _, i := range []int{9, 989} {
			results.Derived[i] = Derived{Type: "Rare", Occurred: 50}
		}
		commit(t, n, results)
		execute(t, s, `UPDATE derived SET occurred = 50, type = (SELECT type FROM derived WHERE cursor = 10) WHERE cursor = 500`)
		for _, q := range []Query{{Through: 1000, Types: []string{"Rare"}}, {Through: 1000, From: new(int64(50))}} {
			equal(t, must(n.Derived(t.Context(), q)).Events, []Derived{results.Derived[9], results.Derived[989]})
		}
	})
}

func TestPageLimits(t *testing.T) {
	bulky(t)
	onBoth(t, func(t *testing.T, d database) {
		n := network(t, d.open(t), "a")
		commit(t, n, alerts(3, 6<<20, 0))
		commit(t, n, alerts(1, 17<<20, 0))
		commit(t, n, alerts(1, 40, 0))
		var sizes []int
		for after := int64(0); after < 5; {
			page := must(n.Derived(t.Context(), Query{After: after, Through: 5, Limit: 10}))
			equal(t, page.Events[0].Cursor, after+1)
			sizes, after = append(sizes, len(page.Events)), page.Next
		}
		equal(t, sizes, []int{2, 1, 1, 1})

		equal(t, must(n.Derived(t.Context(), Query{After: math.MaxInt64, Through: math.MaxInt64})), Page{Next: math.MaxInt64})
		equal(t, must(n.Derived(t.Context(), Query{After: -9, Through: 5, Types: make([]string, 1000)})), Page{Next: 5})
		fails(t, errorOf(n.Derived(t.Context(), Query{Types: make([]string, 1001)})), "a query may name at most 1000 types, not 1001")
	})
}
