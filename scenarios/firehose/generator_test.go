package firehose

import (
	"bytes"
	"context"
	"math"
	"regexp"
	"testing"
	"testing/synctest"
	"time"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance*want {
		t.Errorf("%s: got %v, want about %v", what, got, want)
	}
}

func TestPacketsHaveTheOfficialForm(t *testing.T) {
	for stream, form := range map[int]string{
		PowerLaw:  `(30000\d{5},[01],[01]\n){50}`,
		ActiveSet: `([1-9]\d{0,19},[01],[01]\n){50}`,
		TwoLevel:  `([1-9]\d{0,19},(\d{2,5},[1-4]|[01][01],5)\n){40}`,
	} {
		settings := Settings{Stream: stream, Seed: 3, Index: 2, Generators: 4}
		text := generate(settings, 2)
		if !regexp.MustCompile("^packet 2\n" + form + "packet 6\n" + form + "$").Match(text) {
			t.Errorf("stream %d:\n%s", stream, text)
		}
		other := settings
		if other.Seed++; !bytes.Equal(text, generate(settings, 2)) || bytes.Equal(text, generate(other, 2)) {
			t.Errorf("stream %d does not follow its seed", stream)
		}
	}
}

func TestThePowerLaw(t *testing.T) {
	const draws = 400_000
	g := New(Settings{Stream: PowerLaw})
	var first, beyondTen, biased, ones, biasedOnes float64
	for i := range uint64(draws) {
		if rank := g.rank(); rank == 1 {
			first++
		} else if rank > 10 {
			beyondTen++
		}
		if value, truth := g.draw(1e9 + i); truth == 1 {
			biased, biasedOnes = biased+1, biasedOnes+float64(value)
		} else {
			ones += float64(value)
		}
	}
	tail := 1.0
	for j := 1.0; j <= 10; j++ {
		tail *= j / (j + 0.5)
	}
	near(t, "rank 1", first/draws, 1.0/3, 0.02)
	near(t, "ranks beyond 10", beyondTen/draws, tail, 0.02)
	near(t, "biased keys", biased/draws, 1.0/256, 0.1)
	near(t, "ones of biased keys", biasedOnes/biased, 1.0/16, 0.3)
	near(t, "ones of other keys", ones/(draws-biased), 0.5, 0.01)
}

// The figures are what the official generators give in 100,000 packets.
func TestTheWheelsMakeAsManyKeysAsTheOfficialOnes(t *testing.T) {
	long(t)
	for stream, want := range map[int]float64{ActiveSet: 4_260_338, TwoLevel: 2_446_843} {
		g := New(Settings{Stream: stream})
		keys := 0.0
		for range 100_000 * g.PerPacket() {
			if g.keys.next().seen == 1 {
				keys++
			}
		}
		near(t, "keys", keys, want, 0.01)
	}
}

func TestSendingKeepsItsRateAndEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, discard := New(Settings{Stream: PowerLaw}), func([][]byte) error { return nil }
		started := time.Now()
		if sent, err := Send(t.Context(), g.Packets(5000), discard, 2500); sent != 5000 || err != nil {
			t.Error(sent, err)
		}
		near(t, "seconds", time.Since(started).Seconds(), 2, 0.01)

		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		if sent, err := Send(ctx, g.Packets(5000), discard, 1); sent != 3 || err != nil {
			t.Error(sent, err)
		}
	})
}
