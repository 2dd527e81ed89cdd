package contexts

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/portent-cep/portent/internal/mem"
)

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
			if slices.Contains(slices.Collect(table.candidates(gone.hash)), gone.entry) {
				t.Fatalf("%v is still there", gone)
			}
		}
		for _, s := range held {
			if !slices.Contains(slices.Collect(table.candidates(s.hash)), s.entry) {
				t.Fatalf("%v is lost", s)
			}
		}
	}
}
