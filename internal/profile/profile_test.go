package profile

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/agent"
)

func work(size float64, took time.Duration) agent.Work {
	return agent.Work{Setting: "pearson, top 10", Implementation: "simd", Size: size, Took: took}
}

// cost has a fixed part, which weighs most up to a size of 100,000.
func cost(size float64) time.Duration { return time.Duration(1e6 + 10*size) }

func near10(t *testing.T, b *Book, w agent.Work, want time.Duration, wantTrust Trust) {
	t.Helper()
	if got, trust := b.Predict(w); trust != wantTrust || math.Abs(float64(got-want)) > 0.1*float64(want) {
		t.Errorf("%+v: got %v with the trust %d, want %v with %d", w, got, trust, want, wantTrust)
	}
}

func TestNoisyTimingsPredictSizesBetweenAndBeyond(t *testing.T) {
	var b Book
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		for size := 1e4; size < 1e7; size *= 3 {
			b.Learn(work(size, time.Duration(float64(cost(size))*math.Exp(0.1*random.NormFloat64()))), time.Now())
		}
	}
	for _, size := range []float64{2e4, 1.5e5, 4e6, 2e7, 6e7} {
		near10(t, &b, work(size, 0), cost(size), Sound)
	}
	near10(t, &b, work(1e10, 0), cost(1e10), Sound)
	var brief Book
	brief.Learn(work(1e3, time.Millisecond), time.Now())
	near10(t, &brief, work(1e6, 0), time.Second, Rough)
	near10(t, &b, agent.Work{Setting: "pearson", Implementation: "simd", Size: 4e6}, cost(4e6), Rough)
	near10(t, &b, agent.Work{Setting: "pearson, top 10", Implementation: "gpu", Size: 4e6}, 0, Unknown)
	near10(t, &b, agent.Work{Setting: "mutual-information", Implementation: "simd", Size: 4e6}, 0, Unknown)
}

func TestOneStallMovesAPointLittleAndALastingChangeAllTheWay(t *testing.T) {
	var b Book
	learn := func(times int, took time.Duration) {
		for range times {
			b.Learn(work(1e6, took), time.Now())
		}
	}
	learn(20, time.Second)
	learn(1, 3*time.Second)
	if got, _ := b.Predict(work(1e6, 0)); got <= time.Second || got > 1400*time.Millisecond {
		t.Error("after a stall:", got)
	}
	learn(10, 3*time.Second)
	near10(t, &b, work(1e6, 0), 3*time.Second, Sound)
}

func TestBooksMergeByTheLaterPoint(t *testing.T) {
	var old, other Book
	old.Learn(work(1e3, time.Second), time.Unix(1, 0))
	old.Learn(work(1e6, time.Second), time.Unix(3, 0))
	other.Learn(work(1e3, time.Minute), time.Unix(2, 0))
	other.Learn(work(1e6, time.Minute), time.Unix(2, 0))
	if err := old.Merge(other.Bytes()); err != nil {
		t.Fatal(err)
	}
	near10(t, &old, work(1e3, 0), time.Minute, Sound)
	near10(t, &old, work(1e6, 0), time.Second, Sound)
	for text, cause := range map[string]string{`{"format": 2}`: "format 2", `{`: "damaged"} {
		if err := old.Merge([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

// Stores hold this, so it must stay readable.
func TestFormat1IsRead(t *testing.T) {
	var b Book
	const stored = `{"format":1,"curves":[{"setting":"pearson, top 10","implementation":"simd","points":[{"size":6.9078,"unit":-6.9078,"variance":0.01,"seen":1}]}]}`
	if err := b.Merge([]byte(stored)); err != nil {
		t.Fatal(err)
	}
	near10(t, &b, work(2000, 0), 2*time.Second, Sound)
}
