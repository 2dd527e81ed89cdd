package firehose

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	wheelSlots = 16 << 10
	liveKeys   = 128 << 10
	// lifeStages is how finely a key's pace follows its age, and lifeDraws how many lengths of life there are.
	lifeStages = 1 << 10
	lifeDraws  = 64 << 10
)

// liveKey is a key on a wheel.
type liveKey struct {
	key uint64
	// seen counts its appearances so far, out of life.
	seen, life uint32
	// inner and tail are what an outer key of the two-level stream carries.
	inner uint64
	tail  uint8
}

// wheel keeps a fixed number of keys alive. Each is sparse at first, bursts at about 29% of its life, and fades.
type wheel struct {
	random *rand.Rand
	slots  [wheelSlots][]liveKey
	hand   int
	// batch is the slot in hand, of which taken keys have been yielded.
	batch []liveKey
	taken int

	wheelShape
	lives [lifeDraws]uint32
	moves [lifeStages]int
}

type wheelShape struct {
	// A lower exponent gives longer lives. reach is the most slots that a key moves on.
	exponent    float64
	reach       int
	newestFirst bool
	// prepare, if set, may change a new key.
	prepare func(*liveKey)
}

func newWheel(random *rand.Rand, shape wheelShape) *wheel {
	w := &wheel{random: random, wheelShape: shape}
	least := math.Pow(lifeDraws, -shape.exponent)
	for u := range w.lives {
		w.lives[u] = 1 + uint32(lifeDraws*max(0, math.Pow(float64(u+1), -shape.exponent)-least)/(1-least))
	}
	var heat [lifeStages]float64
	for stage := range heat {
		t := 12 * float64(stage) / lifeStages
		heat[stage] = logistic(t-2) - logistic(t-5)
	}
	hottest := slices.Max(heat[:])
	for stage := range w.moves {
		w.moves[stage] = max(1, int(float64(shape.reach)*(1-heat[stage]/hottest)))
	}
	for range liveKeys {
		w.addKey()
	}
	return w
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func (w *wheel) addKey() {
	slot := &w.slots[w.random.Uint32()%wheelSlots]
	*slot = append(*slot, liveKey{key: w.random.Uint64(), life: w.lives[w.random.Uint32()%lifeDraws]})
	if w.prepare != nil {
		w.prepare(&(*slot)[len(*slot)-1])
	}
}

// next returns a key, with this appearance counted.
func (w *wheel) next() liveKey {
	for w.taken == len(w.batch) {
		w.hand = (w.hand + 1) % wheelSlots
		w.batch, w.slots[w.hand], w.taken = w.slots[w.hand], w.batch[:0], 0
	}
	w.taken++
	k := w.batch[w.taken-1]
	if w.newestFirst {
		k = w.batch[len(w.batch)-w.taken]
	}
	if k.seen++; k.seen == k.life {
		w.addKey()
	} else {
		slot := &w.slots[(w.hand+w.moves[lifeStages*k.seen/k.life])%wheelSlots]
		*slot = append(*slot, k)
	}
	return k
}
