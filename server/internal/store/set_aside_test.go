package store

import "testing"

func TestSetAside(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		n, ctx := network(t, d.open(t), "a"), t.Context()
		messages := []Message{{1, "x", []byte("1")}, {2, "x", []byte("2")}}
		refusals := []Refusal{{Cursor: 1, Received: at(5), Reason: "rejected"}, {Cursor: 2, Received: at(6), Reason: "later"}}
		commit(t, n, &Results{Messages: messages})
		for range 2 {
			check(t, n.SetAside(ctx, messages[0], refusals[0]))
		}
		commit(t, n, &Results{Refusals: refusals[1:]})
		equal(t, must(n.Messages(ctx, "x", 9)), messages[1:])
		equal(t, must(n.Backlog(ctx)), map[string]int64{"x": 1})
		equal(t, must(n.Refusals(ctx, 0, 9)), refusals)
	})
}
