package gpu

import (
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/offload"
	"github.com/portent-cep/portent/internal/pairwise"
)

// BenchmarkWindow times a window from the host's memory to its strongest pairs back there, and within that the measure's kernels.
func BenchmarkWindow(b *testing.B) {
	card := use(b, openReal)
	b.Log(card.Description)
	for _, l := range []load{
		{pairwise.HayashiYoshida, 2000, 30, 0}, {pairwise.HayashiYoshida, 10_000, 30, 0}, {pairwise.HayashiYoshida, 50_000, 30, 0},
		{pairwise.HayashiYoshida, 1265, 1801, 0}, {pairwise.Pearson, 10_000, 30, 0}, {pairwise.Pearson, 1265, 1801, 0},
		{pairwise.MutualInformation, 1265, 1801, 8}, {pairwise.MutualInformation, 1265, 1801, 1000},
		{pairwise.TransferEntropy, 1265, 1801, 8}, {pairwise.TransferEntropy, 1265, 1801, 100}, {pairwise.TransferEntropy, 1265, 1801, 1000},
	} {
		b.Run(l.String(), func(b *testing.B) {
			var (
				sink      top
				computing time.Duration
			)
			w := l.job(pairwise.GPU).Window
			if err := card.Screen(w, new(top)); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if err := card.Screen(w, &sink); err != nil {
					b.Fatal(err)
				}
				computing += card.computing
			}
			b.ReportMetric(computing.Seconds()*1000/float64(b.N), "kernel-ms/op")
			b.ReportMetric(float64(sink.offered)/float64(b.N), "pairs/op")
		})
	}
}

// BenchmarkRows times a window from Portent's memory to its final rows: over the protocol to the card, and on all of the machine's cores.
func BenchmarkRows(b *testing.B) {
	server := offload.Server{Member: use(b, openReal), Log: slog.New(slog.DiscardHandler)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	go func() { _ = server.Serve(b.Context(), listener) }()
	client := offload.Dial(listener.Addr().String(), offload.Options{})
	defer client.Close()
	family := pairwise.Family{Devices: []pairwise.Device{client}}
	for _, l := range []load{
		{pairwise.HayashiYoshida, 1200, 30, 0}, {pairwise.HayashiYoshida, 4000, 30, 0}, {pairwise.HayashiYoshida, 10_000, 30, 0}, {pairwise.HayashiYoshida, 50_000, 30, 0},
		{pairwise.Pearson, 10_000, 30, 0}, {pairwise.Pearson, 1265, 1801, 0},
		{pairwise.MutualInformation, 200, 1801, 8}, {pairwise.MutualInformation, 1265, 1801, 1000}, {pairwise.TransferEntropy, 1265, 1801, 100},
	} {
		for _, implementation := range []string{pairwise.GPU, pairwise.SIMD} {
			b.Run(l.String()+"/"+implementation, func(b *testing.B) {
				job := l.job(implementation)
				family.Compute(job)
				for b.Loop() {
					if result := family.Compute(job); result.Trouble != nil {
						b.Fatal(result.Trouble)
					}
				}
			})
		}
	}
}
