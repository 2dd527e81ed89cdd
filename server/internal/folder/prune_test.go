package folder

import (
	"fmt"
	"testing"
	"time"

	"github.com/portent-cep/portent/server/internal/disk/disktest"
	"github.com/portent-cep/portent/server/internal/journal"
)

const day = 24 * time.Hour

// history makes 22 entries, and on each of four days a snapshot of 1,000 bytes: at 5, 10, 15 and 20.
// The time is then a day and an hour past the last.
func history(t *testing.T, files *disktest.FS, segmentSize int64) (*Network, *journal.Journal) {
	n := mustCreate(t, mustOpen(t, files, "data"), "a")
	j, _, err := journal.Open(n.JournalPath(), journal.Options{Files: files, SegmentSize: segmentSize})
	must(t, err)
	for position := uint64(2); position <= 22; position++ {
		must(t, j.Append([]journal.Entry{entry(position)}))
		if position%5 == 0 {
			must(t, n.WriteSnapshot(position, nil, make([]byte, 1000-headerSize-checksumSize)))
			files.Now = files.Now.Add(day)
		}
	}
	files.Now = files.Now.Add(time.Hour)
	return n, j
}

func positions(t *testing.T, n *Network) (list []uint64) {
	t.Helper()
	snapshots, err := n.Snapshots()
	must(t, err)
	for _, s := range snapshots {
		list = append(list, s.Position)
	}
	return list
}

func TestPrune(t *testing.T) {
	const (
		fourEntries = 400
		all         = 4*1000 + 6*36 + 9*97 + 13*98 // snapshots, segment headers and frames
	)
	for _, test := range []struct {
		name        string
		segmentSize int64
		keep        Retention
		stored      uint64
		want        string
	}{
		{"no bounds", fourEntries, Retention{}, 22, "[5 10 15 20] from 1"},
		{"within both", fourEntries, Retention{5 * day, all}, 22, "[5 10 15 20] from 1"},
		{"four days", fourEntries, Retention{Age: 4 * day}, 22, "[5 10 15 20] from 6"},
		{"three days", fourEntries, Retention{Age: 3 * day}, 22, "[10 15 20] from 11"},
		{"two snapshots stay", fourEntries, Retention{Age: 1}, 22, "[15 20] from 16"},
		{"a quiet network's one segment", 0, Retention{Age: 1}, 22, "[15 20] from 16"},
		{"store at a snapshot", fourEntries, Retention{Age: 1}, 20, "[15 20] from 16"},
		{"store behind", fourEntries, Retention{Age: 1}, 19, "[10 15 20] from 11"},
		{"only one snapshot is stored", fourEntries, Retention{1, 1}, 9, "[5 10 15 20] from 1"},
		{"a byte over", fourEntries, Retention{Bytes: all - 1}, 22, "[5 10 15 20] from 5"},
		{"a snapshot over", fourEntries, Retention{Bytes: all - 1000}, 22, "[10 15 20] from 9"},
		{"size out of reach", fourEntries, Retention{Bytes: 1}, 22, "[15 20] from 16"},
		{"size is the tighter", fourEntries, Retention{4 * day, all - 1000}, 22, "[10 15 20] from 9"},
		{"age is the tighter", fourEntries, Retention{3 * day, all - 1}, 22, "[10 15 20] from 11"},
	} {
		t.Run(test.name, func(t *testing.T) {
			files := disktest.New(1)
			n, j := history(t, files, test.segmentSize)
			for range 2 {
				must(t, n.Prune(j, test.keep, test.stored, files.Now))
				first, _ := j.Bounds()
				if got := fmt.Sprint(positions(t, n), " from ", first); got != test.want {
					t.Fatalf("left %s, want %s", got, test.want)
				}
			}
			wantRecovery(t, n, test.stored)
		})
	}
}
