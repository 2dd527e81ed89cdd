package live

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/store"
)

// another makes the network "other".
func (r *rig) another(clock string, rules ...string) *Network {
	r.t.Helper()
	_, err := r.Save(r.t.Context(), "other", Change{Source: sketch(clock, rules...)})
	must(r.t, err)
	other, err := r.Get("other")
	must(r.t, err)
	return other
}

func TestAFailedNetworkLeavesTheOthersRunningAndIsRevivedByASave(t *testing.T) {
	const cause = "more than 10 windows and partitions are open, most of them in rule NoB"
	bubble(t, func(t *testing.T, r *rig) {
		r.config.Limits.Windows = 10
		r.start(eventClock, noB, echoC)
		other := r.another(eventClock, echoC)
		changed := r.Changed()
		_, err := r.try("", numbered(11, "A@1 %d")...)
		equal(t, "the error", fmt.Sprint(err), "the network has failed: "+cause)
		<-changed
		_, err = other.Post(t.Context(), Batch{Body: lines("C@1 c")})
		must(t, err)

		for _, down := range []func(*rig){(*rig).crash, (*rig).stop} {
			down(r)
			r.open()
			status := r.main().Status()
			equal(t, "the state", []string{status.State, status.Failure}, []string{"failed", cause})
			_, err = r.try("", "C@2 c")
			is(t, err, ErrFailed)
		}
		equal(t, "the reset", r.save(eventClock, noB, echoC).ResetAll, "the network is not running")
		r.post("C@30 c")
		r.expect("30 c")
		equal(t, "the audit trail", r.audit()[1], "server fail: "+cause)
	})
}

func TestAPanicFailsOneNetworkAndDoesNotPreventAStart(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.listen(func(e *epn.Event) {
			if k, _ := e.Get("k"); k == "poison" {
				panic("a bug")
			}
		})
		r.start(eventClock, echoC)
		_, err := r.try("", "C@1 poison")
		is(t, err, ErrFailed)
		r.crash()
		r.open()
		if failure := r.main().Status().Failure; !strings.HasPrefix(failure, "a fault in Portent itself: a bug\n") {
			t.Fatal(failure)
		}
		must(t, r.main().Start(t.Context(), "olga"))
		r.post("C@2 c")
		r.expect("2 c")
	})
}

func TestANetworkThatIsDeletedAndMadeAgainIsAnother(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, aThenB, echoC)
		_, err := r.try("key", "A@5 a", "C@5 c")
		must(t, err)
		old := r.main()
		must(t, r.Delete(t.Context(), "main", "olga"))
		is(t, r.Delete(t.Context(), "main", "olga"), ErrNotFound)
		_, err = old.Post(t.Context(), Batch{Body: lines("C@6 c")})
		is(t, err, ErrClosing)
		_, err = os.Stat(old.files().Path())
		is(t, err, os.ErrNotExist)

		saved := r.save(eventClock, aThenB, echoC)
		equal(t, "the save", []any{saved.Version, saved.Created}, []any{1, true})
		_, err = r.try("key", "B@1 a", "C@1 new")
		must(t, err)
		r.crash()
		r.open()
		r.expect("1 new")
		const created = "ann save: version 1; added AThenB, Echo"
		equal(t, "the audit trail", r.audit(), []string{created, "olga delete: ", created})
	})
}

func TestADeletionThatWasCutShortIsFinishedAtTheNextStart(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		r.post("C@1 c")
		files := r.main().files()
		r.stop()
		must(t, files.Retire())
		r.open()
		equal(t, "networks", len(r.List()), 0)
		_, err := os.Stat(files.Path())
		is(t, err, os.ErrNotExist)
		left, err := r.Store().Network(t.Context(), files.ID)
		must(t, err)
		progress, err := left.Progress(t.Context())
		equal(t, "what the store has", []any{progress, err}, []any{store.Progress{}, nil})
	})
}

func TestANameIsShortPrintableTextWithoutASlash(t *testing.T) {
	for _, name := range []string{"", ".", "..", "a/b", "a\nb", "\xff", strings.Repeat("n", 129)} {
		is(t, checkName(name), ErrBadName)
	}
	for _, name := range []string{"fraud", "Zürich 2.json", `a\b`, strings.Repeat("n", 128)} {
		must(t, checkName(name))
	}
}
