package store

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// holds checks that a network holds these results and no others.
func holds(t *testing.T, n *Network, r *Results) {
	t.Helper()
	ctx := t.Context()
	equal(t, must(n.Derived(ctx, Query{Through: math.MaxInt64})).Events, r.Derived)
	refusals, messages, versions := slices.Clone(r.Refusals), map[string][]Message{}, slices.Clone(r.Versions)
	for i := range refusals {
		refusals[i].Cursor = int64(i + 1)
	}
	equal(t, must(n.Refusals(ctx, 0, 0)), refusals)
	for _, receipt := range r.Receipts {
		equal(t, must(n.Receipt(ctx, receipt.Key)), receipt)
	}
	for i, version := range r.Versions {
		equal(t, must(n.Version(ctx, version.Number)), version)
		versions[i].Source = nil
	}
	slices.Reverse(versions)
	equal(t, must(n.Versions(ctx)), versions)
	backlog := map[string]int64{}
	for i, m := range r.Messages {
		m.Cursor = int64(i + 1)
		messages[m.Consumer] = append(messages[m.Consumer], m)
		backlog[m.Consumer]++
	}
	for consumer, want := range messages {
		equal(t, must(n.Messages(ctx, consumer, 0)), want)
	}
	equal(t, must(n.Backlog(ctx)), backlog)
}

func TestCommitSizes(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		s := d.open(t)
		for i, count := range []int{0, 1, rowsPerInsert, rowsPerInsert + 1, 3*rowsPerInsert - 1} {
			n, results := network(t, s, strings.Repeat("n", i)), everything(count)
			commit(t, n, results)
			holds(t, n, results)
		}
	})
}

func TestCommitCanBeRepeated(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		n, ctx := network(t, d.open(t), "a"), t.Context()
		results := everything(2)
		results.Derived[0].Cursor, results.Derived[1].Cursor = 1, 2
		to := Progress{Entry: math.MaxUint64, Partial: 2, Cursor: 2}
		failures := make(chan error)
		for range 4 {
			go func() { failures <- n.Commit(ctx, Progress{}, to, results) }()
		}
		check(t, errors.Join(<-failures, <-failures, <-failures, <-failures))
		equal(t, must(n.Progress(ctx)), to)
		holds(t, n, results)
		equal(t, rowsIn(t, n.store, "audit"), 2)
	})
}

// countdown is a context that ends when it has been consulted so many times.
type countdown struct {
	context.Context
	cancel func()
	left   atomic.Int64
}

func (c *countdown) Done() <-chan struct{} {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Done()
}

func TestCommitCutShortAtAnyStep(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		n, results := network(t, d.open(t), "a"), everything(2*rowsPerInsert)
		for i := range results.Derived {
			results.Derived[i].Cursor = int64(i + 1)
		}
		steps := int64(0)
		for ; ; steps++ {
			ctx := &countdown{}
			ctx.Context, ctx.cancel = context.WithCancel(t.Context())
			ctx.left.Store(steps)
			err := n.Commit(ctx, Progress{}, Progress{Entry: 1, Cursor: 2 * rowsPerInsert}, results)
			if ctx.cancel(); err == nil {
				break
			}
			if steps > 1000 {
				t.Fatal(err)
			}
		}
		if steps < 10 {
			t.Errorf("only %d commits were cut short", steps)
		}
		holds(t, n, results)
	})
}

func TestCommitRefusesAnotherPlace(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		n, ctx := network(t, d.open(t), "a"), t.Context()
		fails(t, n.Commit(ctx, Progress{4, 1, 9}, Progress{5, 0, 9}, nil), "the store is at entry 0+0, cursor 0, "+
			"but these results go from entry 4+1, cursor 9 to entry 5+0, cursor 9; another server has written to it, or it was restored")
		fails(t, n.Commit(ctx, Progress{}, Progress{1, 0, 2}, nil), "0 derived events cannot move the cursor from 0 to 2")
		fails(t, n.Commit(ctx, Progress{}, Progress{1, 0, 1}, &Results{Derived: []Derived{{Cursor: 7}}}),
			"a derived event has the cursor 7 where 1 is due")
		ended, cancel := context.WithCancel(ctx)
		cancel()
		equal(t, errors.Is(n.Commit(ended, Progress{}, Progress{Entry: 1}, nil), context.Canceled), true)
		equal(t, must(n.Progress(ctx)), Progress{})
	})
}

func TestAnyValueIsStored(t *testing.T) {
	// Random bytes, since PostgreSQL would compress a repeated one until it fitted an index.
	noise := make([]byte, 20_000)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	texts := []string{"", "a\x00b", "a\x00c", "\xff\xc3(", `\x41'); --`, "007", "7", "é😀", string(noise) + "1", string(noise) + "2"}
	onBoth(t, func(t *testing.T, d database) {
		s, ctx := d.open(t), t.Context()
		// The two sizes take different ways into PostgreSQL.
		for _, count := range []int{len(texts), 4 * len(texts)} {
			r := &Results{}
			for i := range count {
				text, number := texts[i%len(texts)], []int{math.MinInt, math.MaxInt, 0}[i%3]
				bytes := append([]byte(nil), text...)
				r.Derived = append(r.Derived, Derived{0, text, int64(number), int64(number), bytes})
				r.Refusals = append(r.Refusals, Refusal{Source: text, Entry: math.MaxUint64, Line: number, Kind: text, Reason: text, Record: bytes})
				r.Receipts = append(r.Receipts, Receipt{Key: text, Answer: bytes})
				r.Versions = append(r.Versions, Version{Number: math.MaxInt - count + i, Author: text, Comment: text, Source: bytes})
				r.Messages = append(r.Messages, Message{Consumer: text, Payload: bytes})
				r.Audit = append(r.Audit, Act{Actor: text, Action: text, Network: text, Detail: text})
			}
			n := network(t, s, string(noise[:count*100]))
			commit(t, n, r)
			holds(t, n, r)
			for _, text := range texts {
				equal(t, len(must(n.Derived(ctx, Query{Through: 99, Types: []string{text}})).Events), count/len(texts))
			}
		}
		for _, text := range texts[1:] {
			acts := must(s.Audit(ctx, text, 0, 0))
			equal(t, len(acts), 5)
			equal(t, acts[4], Act{Cursor: acts[4].Cursor, Actor: text, Action: text, Network: text, Detail: text})
			check(t, s.AddToken(ctx, Token{Name: text, Role: text}, Act{}))
			check(t, s.PutDocument(ctx, text, text, nil, Act{}))
			equal(t, must(s.Documents(ctx, text)), []string{text})
		}
	})
}

func TestLaterRowsReplace(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		n, ctx := network(t, d.open(t), "a"), t.Context()
		for round := range 2 {
			receipt, version := Receipt{"k", at(round), []byte{byte(round)}}, Version{Number: 1, Saved: at(round)}
			commit(t, n, &Results{Receipts: []Receipt{{Key: "k"}, receipt}, Versions: []Version{{Number: 1}, version}})
			holds(t, n, &Results{Receipts: []Receipt{receipt}, Versions: []Version{version}})
		}
		equal(t, errors.Is(errorOf(n.Receipt(ctx, "K")), ErrNotFound), true)
		equal(t, errors.Is(errorOf(n.Version(ctx, 2)), ErrNotFound), true)
	})
}

func TestRefusalsArePagedAndCut(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		n := network(t, d.open(t), "a")
		commit(t, n, everything(2))
		commit(t, n, &Results{Refusals: []Refusal{{Record: make([]byte, 1<<20)}, {}}})
		equal(t, must(n.Refusals(t.Context(), 2, 1)), []Refusal{{Cursor: 3, Record: make([]byte, 64<<10)}})
	})
}

func TestMessages(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		s, ctx := d.open(t), t.Context()
		n, other := network(t, s, "a"), network(t, s, "b")
		messages := []Message{{1, "x", []byte("1")}, {2, "y", []byte("2")}, {3, "x", []byte("3")}, {4, "x", []byte("4")}}
		commit(t, n, &Results{Messages: messages})
		commit(t, other, &Results{Messages: messages})
		for range 2 {
			check(t, n.Delivered(ctx, "x", 2))
			equal(t, must(n.Messages(ctx, "x", 1)), messages[2:3])
			equal(t, must(n.Backlog(ctx)), map[string]int64{"x": 2, "y": 1})
		}
		check(t, errors.Join(n.Delivered(ctx, "x", 99), n.Delivered(ctx, "y", 2), n.Delivered(ctx, "z", 2)))
		equal(t, must(n.Backlog(ctx)), nil)
		commit(t, n, &Results{Messages: []Message{{Consumer: "x"}}})
		equal(t, must(n.Messages(ctx, "x", 9)), []Message{{Cursor: 5, Consumer: "x"}})
		holds(t, other, &Results{Messages: messages})
	})
}

func TestFullDisk(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		fill, free := `PRAGMA max_page_count = 1`, `PRAGMA max_page_count = 1000000`
		want := "the store's disk is full: database or disk is full (13)"
		if d.postgres {
			// The audit trail is written last, so all else must be undone.
			fill = `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
				CREATE TRIGGER no_room BEFORE INSERT ON audit EXECUTE FUNCTION no_room()`
			free, want = `DROP TRIGGER no_room ON audit`, "the store's disk is full: ERROR: disk_full (SQLSTATE 53100)"
		}
		s := d.open(t)
		n, results := network(t, s, "a"), everything(400)
		execute(t, s, fill)
		for range 2 {
			err := tryCommit(t, n, results)
			fails(t, err, want)
			equal(t, errors.Is(err, ErrFull), true)
			holds(t, n, &Results{})
		}
		execute(t, s, free)
		commit(t, n, results)
		holds(t, n, results)
	})
}
