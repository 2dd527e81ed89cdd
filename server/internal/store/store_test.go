package store

import (
	"errors"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestReopen(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		s := d.open(t)
		commit(t, network(t, s, "a"), everything(3))
		check(t, s.Ping(t.Context()))
		check(t, s.Close())
		if s.Ping(t.Context()) == nil {
			t.Error("a closed store answers")
		}
		s = d.open(t)
		equal(t, must(network(t, s, "a").Progress(t.Context())), Progress{Entry: 1, Cursor: 3})
		equal(t, must(network(t, s, "b").Progress(t.Context())), Progress{})
	})
}

func TestOpenAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		var openers errgroup.Group
		for range 4 {
			openers.Go(func() error {
				s, err := d.tryOpen(t)
				if err != nil {
					return err
				}
				return errors.Join(s.Claim(t.Context(), "one"), errorOf(s.Network(t.Context(), "a")))
			})
		}
		check(t, openers.Wait())
		s := d.open(t)
		equal(t, []int{rowsIn(t, s, "store"), rowsIn(t, s, "networks")}, []int{1, 1})
	})
}

func TestNewerSchema(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		execute(t, d.open(t), `INSERT INTO portent_migrations (version_id, is_applied) VALUES (999, true)`)
		where := d.address
		if d.postgres {
			where = "in PostgreSQL"
		}
		fails(t, errorOf(d.tryOpen(t)), "open the store "+where+
			": its schema has version 999, but this Portent knows only up to 4; use a newer Portent")
	})
}

func TestFailedMigrationChangesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		s := d.open(t)
		execute(t, s, `DELETE FROM portent_migrations WHERE version_id > 0; DROP TABLE store`)
		if errorOf(d.tryOpen(t)) == nil {
			t.Fatal("the store opened though its tables' names were taken")
		}
		if s.Ping(t.Context()) == nil {
			t.Error("the migration's first table stayed")
		}
	})
}

func TestClaim(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		check(t, d.open(t).Claim(t.Context(), "one"))
		s := d.open(t)
		fails(t, s.Claim(t.Context(), "two"), "the store belongs to the data folder with the id one, "+
			"but this one has the id two; use that folder, or an empty database")
		check(t, s.Claim(t.Context(), "one"))
	})
}

func TestTokens(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		s, ctx := d.open(t), t.Context()
		till, ada := Token{"till", "producer", []byte{0, 1}, at(1)}, Token{"ada", "admin", []byte{255}, at(2)}
		check(t, s.AddToken(ctx, till, Act{Action: "add till"}))
		check(t, s.AddToken(ctx, ada, Act{Action: "add ada"}))
		equal(t, errors.Is(s.AddToken(ctx, Token{Name: "ada"}, Act{Action: "again"}), ErrExists), true)
		equal(t, must(s.Tokens(ctx)), []Token{ada, till})

		check(t, s.RevokeToken(ctx, "ada", Act{Action: "revoke"}))
		equal(t, errors.Is(s.RevokeToken(ctx, "ada", Act{Action: "again"}), ErrNotFound), true)
		equal(t, must(s.Tokens(ctx)), []Token{till})
		equal(t, must(s.Audit(ctx, "", 0, 10)),
			[]Act{{Cursor: 1, Action: "add till"}, {Cursor: 2, Action: "add ada"}, {Cursor: 3, Action: "revoke"}})
	})
}

func TestDocuments(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		s, ctx := d.open(t), t.Context()
		for _, put := range [][3]string{{"x", "b", "old"}, {"x", "a", ""}, {"x", "B", ""}, {"y", "b", "other"}, {"x", "b", "new"}} {
			check(t, s.PutDocument(ctx, put[0], put[1], []byte(put[2]), Act{}))
		}
		equal(t, must(s.Documents(ctx, "x")), []string{"B", "a", "b"})
		equal(t, string(must(s.Document(ctx, "x", "b"))), "new")

		check(t, s.DeleteDocument(ctx, "x", "b", Act{}))
		equal(t, errors.Is(s.DeleteDocument(ctx, "x", "b", Act{}), ErrNotFound), true)
		equal(t, errors.Is(errorOf(s.Document(ctx, "x", "b")), ErrNotFound), true)
		equal(t, string(must(s.Document(ctx, "y", "b"))), "other")
		equal(t, rowsIn(t, s, "audit"), 6)
	})
}

func TestAudit(t *testing.T) {
	onBoth(t, func(t *testing.T, d database) {
		s, ctx := d.open(t), t.Context()
		acts := []Act{{1, at(5), "ada", "save", "a", "v1"}, {2, at(6), "bob", "start", "", ""}, {3, at(7), "ada", "save", "a", "v2"}}
		commit(t, network(t, s, "id"), &Results{Audit: acts[:2]})
		check(t, s.Record(ctx, acts[2]))
		equal(t, must(s.Audit(ctx, "", 0, 0)), acts)
		equal(t, must(s.Audit(ctx, "", 1, 1)), acts[1:2])
		equal(t, must(s.Audit(ctx, "a", 1, 5)), acts[2:])
		equal(t, must(s.Audit(ctx, "b", 0, 5)), nil)
	})
}
