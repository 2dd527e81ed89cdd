package store

import (
	"errors"
	"fmt"
	"testing"
)

func TestPrune(t *testing.T) {
	bulky(t)
	onBoth(t, func(t *testing.T, d database) {
		s, ctx := d.open(t), t.Context()
		const count, old = rowsPerDelete + 100, rowsPerDelete + 50
		n, other, others := network(t, s, "a"), network(t, s, "b"), everything(3)
		commit(t, n, everything(count))
		commit(t, other, others)
		check(t, n.Prune(ctx, at(old)))

		page := must(n.Derived(ctx, Query{After: 10, Through: count}))
		equal(t, []int64{page.Missed, page.Events[0].Cursor, int64(len(page.Events))}, []int64{old - 10, old + 1, 50})
		equal(t, must(n.Refusals(ctx, 0, 1))[0].Cursor, old+1)
		equal(t, errors.Is(errorOf(n.Receipt(ctx, fmt.Sprint("name ", old-1))), ErrNotFound), true)
		for table, want := range map[string]int{"refusals": 50, "receipts": 50, "versions": count, "messages": count, "audit": count} {
			equal(t, rowsIn(t, s, table), want+3)
		}
		// Each network is left with one block at each level.
		equal(t, rowsIn(t, s, "spans"), 4)
		holds(t, other, others)

		check(t, n.Prune(ctx, at(count)))
		commit(t, n, everything(1))
		equal(t, must(n.Refusals(ctx, 0, 1))[0].Cursor, count+1)
	})
}

func TestPruneOpensNoGap(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		n := network(t, d.open(t), "a")
		for _, received := range []int64{10, 30, 10} {
			commit(t, n, alerts(1, 40, received))
		}
		check(t, n.Prune(t.Context(), at(20)))
		page := must(n.Derived(t.Context(), Query{Through: 3}))
		equal(t, []int{int(page.Missed), len(page.Events)}, []int{1, 2})
	})
}

func TestDelete(t *testing.T) {
	bulky(t)
	onBoth(t, func(t *testing.T, d database) {
		s, ctx := d.open(t), t.Context()
		other, others := network(t, s, "b"), everything(3)
		commit(t, other, others)
		before := map[string]int{}
		for _, table := range networkTables {
			before[table] = rowsIn(t, s, table)
		}
		n := network(t, s, "a")
		commit(t, n, everything(rowsPerDelete+1))
		check(t, errors.Join(n.Delete(ctx), n.Delete(ctx)))
		for table, want := range before {
			equal(t, rowsIn(t, s, table), want)
		}
		equal(t, rowsIn(t, s, "audit"), rowsPerDelete+4)
		holds(t, other, others)

		holds(t, network(t, s, "a"), &Results{})
		fails(t, n.Commit(ctx, Progress{}, Progress{Entry: 1}, nil), "the network has been deleted: not found")
	})
}
