package replay

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/wire"
)

func sortTypes() *event.Catalog {
	var types event.Catalog
	types.Add(event.NewType("Bare", nil))
	types.Add(event.NewType("Full", []event.Attribute{
		{Name: "n", Kind: event.Int}, {Name: "text", Kind: event.String}, {Name: "xs", Kind: event.Double, Dimension: 1},
	}))
	return &types
}

// shuffledEvents has many equal times, both types, and slots that are absent, null and filled.
func shuffledEvents(types *event.Catalog, n, textSize int) (events []event.Event) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		e := event.Make(types.Types[min(1, random.IntN(5))], nil)
		e.Set(event.OccurrenceSlot, event.DateValue(random.Int64N(200)-100))
		if e.Type().Name == "Full" {
			e.Set(2, event.IntValue(math.MaxInt64-int64(i)))
			e.Set(3, event.StringValue(strings.Repeat("é", textSize/2)))
			xs := event.ArrayValue([]event.Value{event.DoubleValue(random.Float64()), event.DoubleValue(math.NaN())})
			e.Set(4, []event.Value{{}, event.NullValue(), xs}[random.IntN(3)])
		}
		if random.IntN(4) == 0 {
			e.Set(e.Type().IDSlot, event.StringValue("id"))
		}
		events = append(events, e)
	}
	return events
}

func contents(e *event.Event) string {
	var w wire.Writer
	w.Event(e)
	return string(w.Bytes)
}

func useTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func TestSorterEqualsAStableSort(t *testing.T) {
	for _, c := range []struct {
		name                                 string
		events, textSize, memory, leastPiles int
	}{
		{"nothing", 0, 0, sortMemory, 0},
		{"in memory", 5000, 10, sortMemory, 0},
		{"a pile for each event", 300, 10, 1, 300},
		{"piles of several blocks", 8000, 100, 4 * blockSize, 3},
		{"events larger than a block", 40, 2 * blockSize, 10 * blockSize, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			useTempDir(t, dir)
			types := sortTypes()
			events := shuffledEvents(types, c.events, c.textSize)
			var got recorder
			s := newSorter(&got, types, c.memory)
			feed(t, s, events, 64)
			if len(s.piles) < c.leastPiles || (s.file != nil) != (c.leastPiles > 0) || len(s.gathered.Bytes) >= c.memory {
				t.Errorf("%d piles on disk and %d bytes in memory", len(s.piles), len(s.gathered.Bytes))
			}
			if err := s.end(); err != nil || !got.ended || len(got.events) != len(events) {
				t.Fatalf("end: %v, passed on: %t, after %d events", err, got.ended, len(got.events))
			}
			slices.SortStableFunc(events, func(a, b event.Event) int {
				return cmp.Compare(a.Given(event.OccurrenceSlot).Int(), b.Given(event.OccurrenceSlot).Int())
			})
			for i := range events {
				if got, want := contents(got.events[i]), contents(&events[i]); got != want {
					t.Fatalf("event %d is %.200q, want %.200q", i, got, want)
				}
			}
			s.close()
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
}

func TestSorterHandsOnLargeEventsInSmallBatches(t *testing.T) {
	types := sortTypes()
	var got recorder
	s := newSorter(&got, types, sortMemory)
	feed(t, s, shuffledEvents(types, 20, sortedBytes/4), 1)
	if err := s.end(); err != nil || len(got.events) != 20 || got.largest > 10 {
		t.Errorf("end: %v, after %d events, up to %d at once", err, len(got.events), got.largest)
	}
}

func TestSorterNamesATemporaryFileThatFails(t *testing.T) {
	types := sortTypes()
	events := shuffledEvents(types, 10, 10)

	s := newSorter(new(recorder), types, 1)
	defer s.close()
	feed(t, s, events, 10)
	if err := s.file.Truncate(s.fileSize - 1); err != nil {
		t.Fatal(err)
	}
	if err := s.end(); err == nil || err.Error() != "--sort cannot read its temporary file: EOF" {
		t.Errorf("reading: %v", err)
	}

	useTempDir(t, filepath.Join(t.TempDir(), "missing"))
	err := newSorter(new(recorder), types, 1).take(span{events: events})
	if !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "--sort cannot write its temporary file: ") {
		t.Errorf("writing: %v", err)
	}
}
