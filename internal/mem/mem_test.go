package mem

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBlocksKeepTheirContentsWhileOthersComeAndGo(t *testing.T) {
	var arena Arena
	random := rand.New(rand.NewPCG(1, 2))
	type block struct {
		ref  Ref
		want []byte
	}
	var live []block
	for i := range 5000 {
		if len(live) > 0 && random.IntN(3) == 0 {
			at := random.IntN(len(live))
			arena.Free(live[at].ref)
			live = slices.Delete(live, at, at+1)
			continue
		}
		want := bytes.Repeat([]byte{byte(i)}, random.IntN(1<<random.IntN(18)))
		ref := arena.New(len(want))
		if ref < FirstRef {
			t.Fatalf("block %d has the reserved Ref %d", i, ref)
		}
		copy(arena.Bytes(ref), want)
		live = append(live, block{ref, want})
	}
	for _, b := range live {
		if !bytes.HasPrefix(arena.Bytes(b.ref), b.want) {
			t.Fatalf("a block of %d bytes was overwritten", len(b.want))
		}
	}
}

func TestASizeClassHasOneSizeAndWastesUnderAThird(t *testing.T) {
	sizes := map[int]int{}
	for size := 1; size <= 1<<30; size += size/50 + 1 {
		number, rounded := classOf(size)
		if rounded < size || size > 32 && 3*(rounded-size) >= rounded {
			t.Errorf("%d is rounded to %d", size, rounded)
		}
		if other, known := sizes[number]; known && other != rounded || rounded <= maxSmall && number >= classCount {
			t.Errorf("class %d has the sizes %d and %d", number, other, rounded)
		}
		sizes[number] = rounded
	}
}

func TestPoolItemsStayWhereTheyAre(t *testing.T) {
	var pool Pool[int]
	for _, n := range []int{10 * poolChunk, 3, 10 * poolChunk} {
		var items []*int
		for range n {
			items = append(items, pool.New())
		}
		if !slices.Equal(slices.Collect(pool.All()), items) {
			t.Fatalf("the pool does not list the %d items that it gave out", n)
		}
		pool.Reset()
	}
}
