package contexts

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/portent-cep/portent/internal/mem"
)

// run lists the entries that a look-up passes.
func (t *table) run(hash uint32) (entries []mem.Ref) {
	for i := hash & t.mask(); t.slots[i].entry != 0; i = (i + 1) & t.mask() {
		entries = append(entries, t.slots[i].entry)
	}
	return entries
}

func TestTheTableFindsWhatItHoldsThroughCollisionsAndRemovals(t *testing.T) {
	var table table
	var held []slot
	random := rand.New(rand.NewPCG(1, 2))
	for entry := mem.Ref(1); entry < 3000; entry++ {
		// A few hashes around zero collide, and wrap round the table's end.
		s := slot{uint32(random.IntN(40) - 20), entry}
		table.insert(s.hash, s.entry)
		held = append(held, s)
		for len(held) > random.IntN(400) {
			at := random.IntN(len(held))
			gone := held[at]
			table.remove(gone.hash, gone.entry)
			held = slices.Delete(held, at, at+1)
			if slices.Contains(table.run(gone.hash), gone.entry) {
				t.Fatalf("%v is still there", gone)
			}
		}
		for _, s := range held {
			if !slices.Contains(table.run(s.hash), s.entry) {
				t.Fatalf("%v is lost", s)
			}
		}
	}
}
