package store

import (
	"fmt"
	"math"
	"testing"

	"golang.org/x/sync/errgroup"
)

// follow calls read until some work is done, and once more.
func follow(t *testing.T, work *errgroup.Group, read func()) {
	done := make(chan error, 1)
	go func() { done <- work.Wait() }()
	for len(done) == 0 {
		read()
	}
	check(t, <-done)
	read()
}

func TestAuditFollowerMissesNothing(t *testing.T) {
	const writers, rounds = 4, 25
	onBoth(t, func(t *testing.T, d database) {
		// Two stores stand for two processes.
		stores := []*Store{d.open(t), d.open(t)}
		var work errgroup.Group
		for w := range writers {
			s := stores[w%2]
			n := network(t, s, fmt.Sprint(w))
			work.Go(func() (err error) {
				for i := 0; i < rounds && err == nil; i++ {
					if err = tryCommit(t, n, everything(2)); err == nil {
						err = s.AddToken(t.Context(), Token{Name: fmt.Sprint(w, i)}, Act{})
					}
				}
				return err
			})
		}
		var after int64
		seen := 0
		follow(t, &work, func() {
			for _, act := range must(stores[0].Audit(t.Context(), "", after, 0)) {
				after, seen = act.Cursor, seen+1
			}
		})
		equal(t, seen, writers*rounds*3)
	})
}

func TestFollowerGetsOrIsToldOfEachEvent(t *testing.T) {
	const rounds, size = 40, 50
	onBoth(t, func(t *testing.T, d database) {
		n := network(t, d.open(t), "a")
		var work errgroup.Group
		work.Go(func() (err error) {
			for i := 0; i < rounds && err == nil; i++ {
				err = tryCommit(t, n, alerts(size, 40, int64(i)))
				work.Go(func() error { return n.Prune(t.Context(), at(i+1)) })
			}
			return err
		})
		var after, accounted int64
		follow(t, &work, func() {
			page := must(n.Derived(t.Context(), Query{After: after, Through: math.MaxInt64, Types: []string{"Alert"}, Limit: 7}))
			after, accounted = page.Next, accounted+page.Missed+int64(len(page.Events))
		})
		equal(t, accounted, rounds*size)
	})
}
