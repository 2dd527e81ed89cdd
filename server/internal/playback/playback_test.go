package playback

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/portent-cep/portent/server/internal/store"
)

// These tests run in bubbles of synctest, where time.Sleep moves a simulated clock.

// tape is a source in memory, whose reads take a set time.
type tape struct {
	mu     sync.Mutex
	events []store.Derived
	cost   time.Duration
	reads  atomic.Int64
	err    error
}

// add takes events in the order of time.
func (s *tape) add(name, key string, times ...int64) *tape {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, time := range times {
		s.events = append(s.events, store.Derived{Cursor: int64(len(s.events) + 1), Type: name, Occurred: time, JSON: fmt.Appendf(nil, `{"key":%q}`, key)})
	}
	slices.SortFunc(s.events, func(a, b store.Derived) int { return a.Place().Compare(b.Place()) })
	return s
}

func (s *tape) Timeline(_ context.Context, after store.Place, q store.Query) (page []store.Derived, _ error) {
	s.reads.Add(1)
	time.Sleep(s.cost)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.events {
		if e.Place().Compare(after) > 0 && e.Occurred < *q.To && len(page) < q.Limit {
			page = append(page, e)
		}
	}
	return page, s.err
}

func (s *tape) Latest(context.Context, []string) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.events[len(s.events)-1].Occurred, nil
}

func steps(count int, step int64) (times []int64) {
	for i := range int64(count) {
		times = append(times, i*step)
	}
	return times
}

var always = Query{From: math.MinInt32, To: math.MaxInt32}

// viewer is a client, which reads nothing while stall is full.
type viewer struct {
	controls chan Control
	stall    chan struct{}
	stop     func()

	mu     sync.Mutex
	frames []Frame
	newest Frame
}

func watch(deck *Deck, source Source, q Query, first Control) *viewer {
	ctx, cancel := context.WithCancel(context.Background())
	v := &viewer{controls: make(chan Control, 16), stall: make(chan struct{}, 1)}
	var playing sync.WaitGroup
	playing.Go(func() {
		_ = deck.Play(ctx, source, q, v.controls, func(f *Frame) error {
			v.stall <- struct{}{}
			<-v.stall
			v.mu.Lock()
			defer v.mu.Unlock()
			v.frames, v.newest = append(v.frames, *f), *f
			return nil
		})
	})
	v.stop = func() { cancel(); playing.Wait() }
	v.say(first)
	return v
}

func (v *viewer) last() Frame {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.newest
}

func (v *viewer) say(c Control) {
	v.controls <- c
	synctest.Wait()
}

// events lets time pass, and takes the events that have come.
func (v *viewer) events(d time.Duration) (events []Event) {
	time.Sleep(d)
	synctest.Wait()
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, f := range v.frames {
		events = append(events, f.Events...)
	}
	v.frames = nil
	return events
}

// after gives them as "A1000 B2000+3", where 3 were omitted, and then the position.
func (v *viewer) after(d time.Duration) string {
	var words []string
	for _, e := range v.events(d) {
		words = append(words, strings.TrimSuffix(fmt.Sprint(e.Type, e.Occurred, "+", e.Omitted), "+0"))
	}
	if words = append(words, fmt.Sprint("@", v.last().At)); v.last().End {
		words = append(words, "end")
	}
	return strings.Join(words, " ")
}

func equal[T any](t interface {
	Helper()
	Fatalf(string, ...any)
}, got, want T,
) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func TestSpeedPauseAndMovesTakeEffectAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := new(tape).add("A", "", 1000, 2000, 3000, 10_000, 20_000, 30_000)
		v := watch(NewDeck(), source, always, Control{})
		defer v.stop()
		equal(t, v.last(), Frame{Speed: 1, At: 1000, Next: new(int64(1000)), Extent: &Extent{1000, 30_000}})
		equal(t, v.after(time.Second), "A1000 @2000")
		equal(t, v.after(beat), "A2000 @2100")

		v.say(Control{ID: 7, Speed: new(0.0)})
		equal(t, v.last(), Frame{ID: 7, At: 2100, Next: new(int64(3000))})
		equal(t, v.after(time.Hour), "@2100")

		v.say(Control{Speed: new(10.0)})
		equal(t, v.after(time.Second), "A3000 A10000 @12100")
		v.say(Control{At: new(int64(2000)), Speed: new(0.25)})
		equal(t, v.after(2*time.Second), "A2000 @2500")
		v.say(Control{At: new(int64(20_000)), Speed: new(100.0)})
		equal(t, v.after(time.Hour), "A20000 A30000 @30001 end")

		source.add("A", "", 31_000)
		equal(t, v.after(time.Hour), "@30001 end")
		v.say(Control{Speed: new(1.0)})
		equal(t, v.after(beat), "@30101")
		equal(t, v.after(time.Second), "A31000 @31001 end")
	})
}

func TestAReplayKeepsToItsQuery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := new(tape).add("A", "", steps(3*pageSize, 1)...).add("B", "", 5, 10, 2500, 3000)
		q := Query{From: 10, To: 3000, Matches: func(e *store.Derived) bool { return e.Type == "B" }}
		v := watch(NewDeck(), source, q, Control{At: new(int64(11)), Speed: new(0.0)})
		defer v.stop()
		equal(t, v.last(), Frame{At: 11, Next: new(int64(2500))})
		v.say(Control{At: new(int64(0)), Speed: new(1.0)})
		equal(t, v.last().Extent, &Extent{10, 2999})
		equal(t, v.after(2*time.Second), "B10 @2010")
		equal(t, strings.HasPrefix(v.after(time.Minute), "B2500 @"), true)
		v.say(Control{At: new(int64(9999))})
		equal(t, v.after(0), "@3000 end")
	})
}

func TestNothingStoredIsAnEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := watch(NewDeck(), new(tape), Query{From: 5, To: 9}, Control{})
		defer v.stop()
		equal(t, v.last(), Frame{Speed: 1, At: 5, End: true})
	})
}

func TestASliceGivesTheLatestOfEachKeyWhenItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := new(tape).add("A", "x", -900, -100, 100, 900, 1100, 1300, 2100, 2200, 2800).add("A", "y", 500, 1200).add("B", "x", 200)
		v := watch(NewDeck(), source, always, Control{At: new(int64(-1000)), Every: new(int64(1000))})
		defer v.stop()
		equal(t, v.after(900*time.Millisecond), "@-100")
		equal(t, v.after(beat), "A-100+1 @0")
		equal(t, v.after(time.Second), "B200 A900+2 @1000")
		v.say(Control{By: &[]string{"key"}})
		equal(t, v.after(1500*time.Millisecond), "A1200 A1300+1 @2500")
		v.say(Control{Every: new(int64(0))})
		equal(t, v.after(0), "A2200+1 @2500")
		equal(t, v.after(time.Second), "A2800 @2801 end")
	})
}

func TestASliceWithTooManyKeysIsSentEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := new(tape)
		for i := range 40 {
			source.add("A", fmt.Sprint(i, strings.Repeat("x", maxSliceBytes/20)), int64(i)*100)
		}
		v := watch(NewDeck(), source, always, Control{Every: new(int64(1e6)), By: &[]string{"key"}})
		defer v.stop()
		equal(t, len(v.events(2500*time.Millisecond)), 20)
		equal(t, len(v.events(time.Minute)), 20)
	})
}

func TestEachEventIsPlayedOrCountedOnceWhateverTheClientChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := new(tape)
		for _, name := range []string{"Ax", "Ay", "Bx"} {
			source.add(name[:1], name[1:], steps(rapid.IntRange(1, pageSize).Draw(t, "count"), rapid.Int64Range(0, 30).Draw(t, "step"))...)
		}
		rapid.SyncTest(t, func(t *rapid.T) {
			v := watch(NewDeck(), source, always, Control{})
			defer v.stop()
			var played []Event
			for range rapid.IntRange(0, 12).Draw(t, "changes") {
				v.say(Control{
					Speed: rapid.Ptr(rapid.SampledFrom([]float64{0, 0.5, 3, 20}), true).Draw(t, "speed"),
					Every: rapid.Ptr(rapid.SampledFrom([]int64{0, 1, 70, 5000}), true).Draw(t, "every"),
					By:    rapid.Ptr(rapid.SampledFrom([][]string{nil, {"key"}}), true).Draw(t, "by"),
				})
				played = append(played, v.events(time.Duration(rapid.IntRange(0, 700).Draw(t, "wait"))*time.Millisecond)...)
				equal(t, len(played) == 0 || played[len(played)-1].Occurred < v.last().At, true)
			}
			v.say(Control{Speed: new(1e9)})
			played = append(played, v.events(time.Second)...)
			counts, want := map[string]int{}, map[string]int{}
			for i, e := range played {
				counts[e.Type] += 1 + e.Omitted
				equal(t, i == 0 || played[i-1].Place().Compare(e.Place()) < 0, true)
			}
			for _, e := range source.events {
				want[e.Type]++
			}
			equal(t, counts, want)
			equal(t, v.last().End, true)
		})
	})
}

func TestAStalledClientHoldsOnlyItsOwnReplayBackAndIsNotRushed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deck, source := NewDeck(), new(tape).add("A", "", steps(100, 1000)...)
		slow, quick := watch(deck, source, always, Control{}), watch(deck, source, always, Control{})
		defer slow.stop()
		defer quick.stop()
		slow.stall <- struct{}{}
		equal(t, len(quick.events(time.Minute)), 60)
		<-slow.stall
		equal(t, slow.after(0), "A0 A1000 @1100")
	})
}

func TestAllReplaysTogetherKeepToTheirShareAndTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deck, source := NewDeck(), new(tape).add("A", "", steps(40*pageSize, 1)...)
		source.cost = 10 * time.Millisecond
		var viewers []*viewer
		for range 5 {
			v := watch(deck, source, always, Control{Speed: new(1e9)})
			defer v.stop()
			viewers = append(viewers, v)
		}
		const watched = 20 * time.Second
		time.Sleep(watched)
		share := float64(time.Duration(source.reads.Load())*source.cost) / float64(watched+savedFor)
		equal(t, math.Round(1/share), timeShare)
		for _, v := range viewers {
			if pages := len(v.events(0)) / pageSize; pages < 19 || pages > 21 {
				t.Errorf("a replay got %d pages of 100", pages)
			}
		}
	})
}

func TestOfManyMovesThatWaitOnlyTheLastIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := new(tape).add("A", "", steps(100, 1000)...)
		v := watch(NewDeck(), source, always, Control{Speed: new(0.0)})
		defer v.stop()
		v.stall <- struct{}{}
		v.say(Control{})
		for i := range int64(10) {
			v.say(Control{ID: i, At: new(i * 1000)})
		}
		before := source.reads.Load()
		<-v.stall
		equal(t, v.after(0), "@9000")
		equal(t, source.reads.Load()-before, 2) // the extent and a page
	})
}

func TestADeckIsFullUntilSomeoneLeaves(t *testing.T) {
	deck := NewDeck()
	var leave func()
	for range MaxReplays {
		leave, _ = deck.Join()
	}
	_, err := deck.Join()
	equal(t, errors.Is(err, ErrFull), true)
	leave()
	_, err = deck.Join()
	equal(t, err, nil)
}

func TestAFailedReadEndsTheReplayAndFreesTheTurn(t *testing.T) {
	deck, broken := NewDeck(), &tape{err: errors.New("no disk")}
	for range 2 {
		controls := make(chan Control, 1)
		controls <- Control{}
		equal(t, errors.Is(deck.Play(t.Context(), broken, always, controls, nil), broken.err), true)
	}
}
