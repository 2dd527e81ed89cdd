package pairwise_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

// BenchmarkWindow times one core. Each series ticks in the given share of the seconds.
func BenchmarkWindow(b *testing.B) {
	for _, c := range []struct {
		measure               pairwise.Measure
		series, seconds, bins int
		share                 float64
	}{
		{pairwise.HayashiYoshida, 2000, 30, 0, 1},
		{pairwise.HayashiYoshida, 300, 1800, 0, 1},
		{pairwise.Pearson, 10_000, 30, 0, 1},
		{pairwise.MutualInformation, 640, 1801, 1000, 1},
		{pairwise.MutualInformation, 640, 1801, 1000, 0.1},
		{pairwise.MutualInformation, 640, 1801, 8, 1},
		{pairwise.TransferEntropy, 320, 1801, 100, 1},
		{pairwise.TransferEntropy, 320, 1801, 100, 0.1},
		{pairwise.TransferEntropy, 320, 1801, 8, 1},
	} {
		r := rand.New(rand.NewPCG(1, 1))
		m := pairwisetest.Market{Series: make([][]pairwise.Tick, c.series), End: int64(c.seconds) * 1000}
		m.Recipe = pairwise.Recipe{Measure: c.measure, Returns: pairwise.Differences, Window: m.End, Grid: 1000, Bins: c.bins}
		for s := range m.Series {
			for time, price := int64(0), 0.0; time < m.End; time += 1000 {
				if r.Float64() < c.share {
					price += r.NormFloat64()
					m.Series[s] = append(m.Series[s], pairwise.Tick{Time: time + r.Int64N(1000), Price: price})
				}
			}
		}
		w, _ := m.Build()
		for _, member := range pairwise.Locals(1) {
			family := pairwise.Family{Devices: []pairwise.Device{pairwisetest.Only{Member: member}}, Workers: 1}
			b.Run(fmt.Sprintf("%v,%dx%d,bins=%d,share=%v/%v", c.measure, c.series, c.seconds, c.bins, c.share, member), func(b *testing.B) {
				for b.Loop() {
					family.Compute(&pairwise.Job{Implementation: pairwise.Auto, Window: w, Want: pairwise.Want{Top: int(min(10_000, w.Pairs()/100))}})
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(w.Pairs()), "ns/pair")
			})
		}
	}
}
