package contexts

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

func TestTheAgendaGivesTimersByTimeAndThenByAge(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, strayOneIn := range []int{1, 3, 1000} {
		stays := stays{arena: &mem.Arena{}}
		a := agenda{line: line{stays: stays, which: byDue}, strays: strays{stays: stays}}
		var set []mem.Ref
		order := func(g, h mem.Ref) int { return cmp.Or(cmp.Compare(stays.At(g).due, stays.At(h).due), a.older(g, h)) }
		cancel := func(h mem.Ref) {
			a.set(h, stays.At(h), window.Never)
			set = slices.DeleteFunc(set, func(g mem.Ref) bool { return g == h })
			stays.arena.Free(h)
		}
		for turn := range 6000 {
			due := int64(turn / 20)
			if random.IntN(strayOneIn) == 0 {
				due += int64(random.IntN(9) - 6)
			}
			switch choice := random.IntN(10); {
			case len(set) == 0 || choice < 3 && len(set) < 100:
				h := stays.arena.New(mem.SizeOf[stay]())
				st := stays.At(h)
				*st, set = stay{Opening: window.Opening{Stamp: window.Stamp{Input: uint64(turn)}}}, append(set, h)
				a.set(h, st, due)
			case choice < 7:
				h := set[random.IntN(len(set))]
				a.set(h, stays.At(h), due)
			case choice == 7:
				cancel(set[random.IntN(len(set))])
			default:
				want := slices.MinFunc(set, order)
				if soonest, got := a.soonest(), a.first(); got != want || soonest > stays.At(want).due {
					t.Fatalf("turn %d: %+v is first and %d soonest, want %+v", turn, *stays.At(got), soonest, *stays.At(want))
				}
				if choice == 8 {
					cancel(want)
				}
			}
		}
		if all := slices.Sorted(a.all()); a.count() != len(set) || !slices.Equal(all, slices.Sorted(slices.Values(set))) {
			t.Errorf("the agenda holds %v, want %v", all, set)
		}
	}
}

func TestAStayAndASpanEachFillOneCacheLine(t *testing.T) {
	if stay, span := mem.SizeOf[stay](), mem.SizeOf[span](); stay != 64 || span != 64 {
		t.Errorf("a stay has %d bytes, and a span %d", stay, span)
	}
}
