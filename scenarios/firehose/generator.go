// Package firehose makes the three streams of FireHose, the benchmark by Karl Anderson and
// Steve Plimpton of Sandia. They have the distributions of the official ones, but other keys.
package firehose

import (
	"math"
	"math/rand/v2"
	"strconv"
)

// The streams, numbered as their analytics are.
const (
	PowerLaw = 1 + iota
	ActiveSet
	TwoLevel
)

// Settings describe one generator. Equal settings give equal bytes.
type Settings struct {
	Stream int
	Seed   uint64
	// Index counts from 0 among Generators that run side by side. No Generators means one.
	Index, Generators int
}

// PerPacket returns how many datums a packet has.
func (s Settings) PerPacket() int {
	if s.Stream == TwoLevel {
		return 40
	}
	return 50
}

// Generator gives packets without end.
type Generator struct {
	Settings
	random *rand.Rand
	// keys is nil for the power law.
	keys    *wheel
	datum   func([]byte) []byte
	packets uint64
}

// New needs a Stream from PowerLaw to TwoLevel.
func New(settings Settings) *Generator {
	// The multiplier spreads neighbouring indexes over the source's states.
	g := &Generator{Settings: settings, random: rand.New(rand.NewPCG(settings.Seed, uint64(settings.Index+1)*0x9e3779b97f4a7c15))}
	switch g.Stream {
	case PowerLaw:
		g.datum = func(text []byte) []byte { return g.appendValued(text, g.rank()+1e9*uint64(g.Index+1)) }
	case ActiveSet:
		g.keys = newWheel(g.random, wheelShape{exponent: 1.5, reach: wheelSlots / 2, newestFirst: true})
		g.datum = func(text []byte) []byte { return g.appendValued(text, g.keys.next().key) }
	default:
		g.keys = g.newOuterWheel()
		g.datum = func(text []byte) []byte { return appendPiece(text, g.keys.next()) }
	}
	return g
}

// Append appends the next packet.
func (g *Generator) Append(text []byte) []byte {
	text = strconv.AppendUint(append(text, "packet "...), g.packets*uint64(max(g.Generators, 1))+uint64(g.Index), 10)
	text = append(text, '\n')
	g.packets++
	for range g.PerPacket() {
		text = g.datum(text)
	}
	return text
}

// Stop returns the packet that says that the generator has ended.
func (s Settings) Stop() []byte { return []byte(strconv.Itoa(s.Index) + "\n") }

// maxRank bounds the keys of the power law.
const maxRank = 99_999

// rank follows the Yule-Simon distribution of shape 0.5, which is a geometric one whose
// chance of success is the square of a uniform number.
func (g *Generator) rank() uint64 {
	for {
		u := g.random.Float64()
		if failures := g.random.ExpFloat64() / -math.Log1p(-u*u); failures < maxRank {
			return 1 + uint64(failures)
		}
	}
}

// draw returns a key's next value, and whether the key is biased, each as 0 or 1.
func (g *Generator) draw(key uint64) (value, truth uint8) {
	// This is the finaliser of SplitMix64.
	hash := (key ^ key>>30) * 0xbf58476d1ce4e5b9
	hash = (hash ^ hash>>27) * 0x94d049bb133111eb
	sixteenth := uint8(g.random.Uint32() % 16)
	if hash>>56 == 0 {
		return sixteenth / 15, 1
	}
	return sixteenth / 8, 0
}

func (g *Generator) appendValued(text []byte, key uint64) []byte {
	value, truth := g.draw(key)
	return append(strconv.AppendUint(text, key, 10), ',', '0'+value, ',', '0'+truth, '\n')
}

// pieces is how many appearances of an outer key it takes to carry an inner one.
const pieces = 5

func (g *Generator) newOuterWheel() *wheel {
	inner := newWheel(g.random, wheelShape{exponent: 0.9, reach: wheelSlots - 1})
	return newWheel(g.random, wheelShape{exponent: 1.1, reach: wheelSlots - 1, prepare: func(k *liveKey) {
		if k.life < pieces {
			k.inner = g.random.Uint64()
			return
		}
		k.life, k.inner = pieces, inner.next().key
		value, truth := g.draw(k.inner)
		k.tail = 10*truth + value
	}})
}

func appendPiece(text []byte, k liveKey) []byte {
	piece := uint64(k.tail)
	if k.seen < pieces {
		piece = k.inner >> (16 * (k.seen - 1)) & 0xffff
	}
	if text = append(strconv.AppendUint(text, k.key, 10), ','); piece < 10 {
		text = append(text, '0')
	}
	return append(strconv.AppendUint(text, piece, 10), ',', '0'+byte(k.seen), '\n')
}
