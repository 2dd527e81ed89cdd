package live

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/source"
)

func TestABatchThatIsPostedManyTimesAtOnceIsAppliedOnce(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		var posting sync.WaitGroup
		var mu sync.Mutex
		outcomes := map[string]int{}
		for i := range 200 {
			posting.Go(func() {
				// Some come before the receipt is stored, some while it is, and some after.
				time.Sleep(time.Duration(i%10%3) * linger)
				receipt, err := r.try(fmt.Sprint(i/10), "C@1 c")
				mu.Lock()
				defer mu.Unlock()
				outcomes[fmt.Sprint(receipt.Accepted, receipt.Repeated, err)]++
			})
		}
		posting.Wait()
		equal(t, "outcomes", outcomes, map[string]int{"1 false <nil>": 20, "1 true <nil>": 180})
		equal(t, "stored events", len(r.stored()), 20)
		equal(t, "claims left", len(r.main().claims.byKey), 0)
	})
}

func TestAKeyIsRememberedWithItsReceiptAndItsBatch(t *testing.T) {
	for name, between := range map[string]func(*rig){
		"at once":       func(*rig) {},
		"once stored":   (*rig).settle,
		"after a stop":  func(r *rig) { r.stop(); r.open() },
		"after a crash": func(r *rig) { r.crash(); r.open() },
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				r.start(eventClock, echoC)
				want, err := r.try("key", "C@1 c", "{broken")
				must(t, err)
				between(r)

				_, err = r.try("key", "C@1 other")
				is(t, err, ErrKeyReused)
				_, err = r.main().Post(t.Context(), Batch{Body: lines("C@1 c", "{broken"), Options: source.Options{EventType: "A"}, Key: "key"})
				is(t, err, ErrKeyReused)
				again, err := r.try("key", "C@1 c", "{broken")
				must(t, err)
				want.Repeated = true
				equal(t, "the receipt", again, want)
				r.expect("1 c")
				equal(t, "refusals", len(r.refusals()), 1)
			})
		})
	}
}

func TestARefusedBatchLeavesItsKeyFree(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		must(t, r.main().Stop(t.Context(), "olga"))
		_, err := r.try("key", "C@1 c")
		is(t, err, ErrStopped)
		must(t, r.main().Start(t.Context(), "olga"))
		receipt, err := r.try("key", "C@1 c")
		equal(t, "repeated, and the error", []any{receipt.Repeated, err}, []any{false, nil})
		r.expect("1 c")
	})
}

func TestABatchWhoseSenderGaveUpIsNotAppliedAgain(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.listen(func(*epn.Event) { time.Sleep(30 * time.Second) })
		r.start(eventClock, echoC)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := r.main().Post(ctx, Batch{Body: lines("C@1 c"), Key: "key"})
		is(t, err, ErrUndecided)
		receipt, err := r.try("key", "C@1 c")
		equal(t, "repeated, and the error", []any{receipt.Repeated, err}, []any{true, nil})
		r.expect("1 c")
	})
}

func TestAKeyMustBeShortText(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		for key, want := range map[string]error{strings.Repeat("k", 255): nil, strings.Repeat("k", 256): ErrBadKey, "\xff": ErrBadKey} {
			_, err := r.try(key, "C@1 c")
			is(t, err, want)
		}
	})
}
