package fpga

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/offload"
	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

// start skips unless it is asked for, because compiling the design takes longer than all the tests. .ci/fpga asks.
func start(t testing.TB, bench Bench) *Simulator {
	t.Helper()
	if os.Getenv("PORTENT_TEST_FPGA") == "" {
		t.Skip("set PORTENT_TEST_FPGA=1 to simulate the design, which takes Verilator")
	}
	s, err := bench.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// Only the wide link brings commands back to back, which tries the pipelines.
func TestDesign(t *testing.T) {
	for _, bench := range []Bench{{}, {Wide: true, Stall: true}} {
		t.Run(fmt.Sprintf("%+v", bench), func(t *testing.T) {
			s := start(t, bench)
			t.Parallel()
			pairwisetest.MeetsVectors(t, s, 1e-4)
			pairwisetest.MeetsDefinition(t, s, 1e-4, pairwisetest.Size{Markets: 30, Series: 20, Bars: 40})
			pairwisetest.MeetsDefinition(t, s, 1e-4, pairwisetest.Size{Markets: 12, Series: 7, Bars: maxSamples})
			pairwisetest.ChangesNoRow(t, s, pairwisetest.Size{Markets: 10, Series: 16, Bars: 30})
		})
	}
}

// Synthesis can change what Verilog means, so .ci/fpga also builds the bench around the iCE40's cells.
func TestNetlist(t *testing.T) {
	program := os.Getenv("PORTENT_TEST_NETLIST")
	if program == "" {
		t.Skip("PORTENT_TEST_NETLIST names no bench")
	}
	s, err := Bench{}.run(t.Context(), program)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	checkExtremeSums(t, s)
	pairwisetest.MeetsVectors(t, s, 1e-4)
}

func TestSumsAreExactAtTheExtremes(t *testing.T) { checkExtremeSums(t, start(t, Bench{Stall: true})) }

func checkExtremeSums(t *testing.T, s *Simulator) {
	entries := [lanes]int64{-1 << (entryBits - 1), 1<<(entryBits-1) - 1, -1, 1<<14 - 1}
	s.send(opSeek | (tableRows-1)*lanes)
	for _, entry := range entries {
		s.send(opStore | uint32(entry)%(1<<entryBits))
	}
	for _, coefficient := range []int16{math.MinInt16, math.MaxInt16} {
		for range maxTerms {
			s.send(opMultiply | (tableRows-1)<<coefficientBits | uint32(uint16(coefficient)))
		}
		var got, want [lanes]int64
		for lane, entry := range entries {
			want[lane] = maxTerms * entry * int64(coefficient)
		}
		s.askSums(func(sums [lanes]int64) { got = sums })
		if s.flush(); got != want {
			t.Errorf("times %d: got %v and %v, want %v", coefficient, got, s.err, want)
		}
	}
}

// still is two equal series in one bin but for their last sample.
func still(length int) *pairwise.Window {
	levels := append(make([]uint16, length-1), 1)
	return &pairwise.Window{Measure: pairwise.MutualInformation, Series: 2, Watched: 2, Length: length, Bins: 2, Levels: slices.Repeat(levels, 2)}
}

func TestLongestHistogram(t *testing.T) {
	s := start(t, Bench{Wide: true})
	err := s.Screen(still(maxSamples+1), nil)
	if err == nil || errors.Is(err, offload.ErrBroken) || !strings.Contains(err.Error(), "at most 2047 samples") {
		t.Errorf("got %v, want a refusal", err)
	}
	p := 1.0 / maxSamples
	pairs, tolerance := pairwisetest.OwnValues(t, s, still(maxSamples))
	if want := -p*math.Log2(p) - (1-p)*math.Log2(1-p); math.Abs(pairs[0].Value-want) > tolerance {
		t.Errorf("got %v, want %v", pairs[0].Value, want)
	}
}

type discard struct{}

func (discard) Cut() pairwise.Cut              { return pairwise.Cut{} }
func (discard) Offer([]pairwise.Pair, float64) {}

func TestDeadSimulatorIsABrokenDevice(t *testing.T) {
	s := start(t, Bench{})
	if err := s.process.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if err := s.Screen(still(100), discard{}); !errors.Is(err, offload.ErrBroken) {
		t.Errorf("got %v", err)
	}
}

func TestNoVerilator(t *testing.T) {
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	if _, err := (Bench{}).Start(t.Context()); !errors.Is(err, ErrNoVerilator) {
		t.Errorf("got %v", err)
	}
}
