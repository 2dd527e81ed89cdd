package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkAppend also reports its speed as a share of the disk's: a plain write and sync of the same bytes, taken in turns.
func BenchmarkAppend(b *testing.B) {
	for _, shape := range []struct{ entries, size int }{{1, 300}, {300, 300}, {1, 100_000}, {4, 250_000}, {1, 4_000_000}} {
		b.Run(fmt.Sprintf("%dx%d", shape.entries, shape.size), func(b *testing.B) {
			j := mustOpen(b, b.TempDir(), Options{})
			plain, err := os.Create(filepath.Join(b.TempDir(), "plain"))
			must(b, err)
			defer plain.Close()
			data := make([]byte, shape.entries*shape.size)
			entries := make([]Entry, shape.entries)
			for i := range entries {
				entries[i].Body = data[i*shape.size:][:shape.size]
			}
			var ours, disks time.Duration
			for b.Loop() {
				start := time.Now()
				must(b, j.Append(entries))
				middle := time.Now()
				_, err := plain.Write(data)
				must(b, err)
				must(b, plain.Sync())
				ours, disks = ours+middle.Sub(start), disks+time.Since(middle)
			}
			b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(float64(b.N*len(data))/1e6/ours.Seconds(), "MB/s")
			b.ReportMetric(disks.Seconds()/ours.Seconds(), "of-disk")
		})
	}
}

// BenchmarkOpen shows what checking every segment adds to a start, when the files are in the system's cache.
func BenchmarkOpen(b *testing.B) {
	dir := b.TempDir()
	j := mustOpen(b, dir, Options{})
	for range 200 {
		must(b, j.Append([]Entry{{Body: make([]byte, 500_000)}}))
	}
	must(b, j.Close())
	b.SetBytes(j.Size())
	for b.Loop() {
		must(b, mustOpen(b, dir, Options{}).Close())
	}
}
