package store

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"testing"
	"time"
)

func liveNetwork(t *testing.T) *Store {
	t.Helper()
	t.Parallel()
	s := newDatabase(t, "postgres").open(t)
	check(t, s.Draft(t.Context(), Home{ID: "id", Name: "name", Partitions: 2}))
	check(t, s.Publish(t.Context(), "id"))
	return s
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADeposedHomeWritesNothingAndHoldsNobodyUp(t *testing.T) {
	s, ctx := liveNetwork(t), t.Context()
	first, err := s.TakeHome(ctx, "id", "first")
	check(t, err)
	_, _, err = first.Desk().Begin(ctx)
	check(t, err)
	check(t, first.Commit(ctx, Progress{}, Progress{Entry: 1}, nil))

	// It freezes in the middle of a transaction.
	var second *Network
	frozen := first.write(ctx, func(tx *transaction, stored counters) error {
		check(t, first.commit(ctx, tx, stored, Progress{Entry: 2}, &Results{}))
		second, err = s.TakeHome(ctx, "id", "second")
		return nil
	})
	if check(t, err); frozen == nil {
		t.Error("the frozen transaction was committed")
	}
	wantError(t, first.Commit(ctx, Progress{Entry: 1}, Progress{Entry: 2}, nil), ErrDeposed)
	wantError(t, first.Desk().Write(ctx, func(*DeskWriter) error { return nil }), ErrDeposed)
	wantError(t, first.Delivered(ctx, "consumer", 1), ErrDeposed)
	check(t, second.Commit(ctx, Progress{Entry: 1}, Progress{Entry: 3}, nil))

	check(t, s.Draft(ctx, Home{ID: "other", Name: "name"}))
	wantError(t, s.Publish(ctx, "other"), ErrExists)
	check(t, s.Retire(ctx, "id"))
	wantError(t, second.CheckTenure(ctx), ErrDeposed)
	wantError(t, errorOf(s.TakeHome(ctx, "id", "third")), ErrDeposed)
	check(t, s.Publish(ctx, "other"))
	for age, want := range map[time.Duration]int{0: 1, time.Hour: 0} {
		if left, err := s.Leftovers(ctx, age); err != nil || len(left) != want {
			t.Errorf("after %v, the leftovers are %v, %v", age, left, err)
		}
	}
}

func TestAnArchive(t *testing.T) {
	s, ctx := liveNetwork(t), t.Context()
	a, large := s.Archive("id"), make([]byte, chunkBytes+1)
	rand.Read(large)
	chunks := func(want int) {
		t.Helper()
		var got int
		if check(t, s.readers.QueryRowContext(ctx, `SELECT count(*) FROM chunks`).Scan(&got)); got != want {
			t.Errorf("there are %d chunks, not %d", got, want)
		}
	}
	old, shelf := Shelf{"part", 1, 1}, Shelf{"part", 2, 1}
	check(t, a.Put(ctx, old, time.Now(), nil, []byte("old")))
	for _, want := range [][]byte{[]byte("small"), {}, large} {
		check(t, a.Put(ctx, shelf, time.Now(), []byte("head"), want))
		if head, body, err := a.Get(ctx, shelf); err != nil || string(head) != "head" || !bytes.Equal(body, want) {
			t.Errorf("put %d bytes, and got %q, %d, %v", len(want), head, len(body), err)
		}
	}
	check(t, a.Keep(ctx, 2, 2, "part"))
	wantError(t, errorOf(a.Head(ctx, old)), fs.ErrNotExist)
	chunks(3)
	execute(t, s, `UPDATE chunks SET made = made - interval '2 hours'`)
	check(t, a.Keep(ctx, 2, 2, "part"))
	chunks(2)
	execute(t, s, `DELETE FROM chunks WHERE number = 1`)
	_, _, err := a.Get(ctx, shelf)
	wantError(t, err, ErrIncomplete)
	check(t, s.Erase(ctx, "id"))
	chunks(0)
}
