// Package market makes up the ticks and the messages of a stock market in which it is known what there is to find.
//
// Each sector has a factor, a random walk. Its leader moves with the factor at once, and the others
// partly at once and partly a second later. Every symbol also moves a little with the whole market,
// and by itself. A change of regime gives each sector another leader, and in every other regime the
// second sector moves against the first in place of having its own factor.
//
// People write about the symbols. Now and then one has a story: news, which moves its price, or something that only looks like news.
package market

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// Settings decide the events.
type Settings struct {
	Seed  uint64
	Start time.Time
	// Each of the Sectors has Size symbols. Loners belong to none.
	Sectors, Size, Loners int
	// Rate is the mean number of a symbol's ticks in a second, up to MaxRate.
	Rate float64
	// Regime is how long one lasts, or 0 for ever.
	Regime time.Duration
	// Chatter is the mean number of ordinary messages about a symbol in a minute. With 0 there are no stories either.
	Chatter float64
}

// Usual settings suit rules/market.json, and fit on a screen.
var Usual = Settings{Seed: 1, Sectors: 6, Size: 7, Loners: 4, Rate: 5, Regime: 15 * time.Minute, Chatter: 3}

const (
	// Prices move once in a step of so many milliseconds, and lagSteps is how late a follower is.
	step, lagSteps = 100, 10
	// MaxRate is a tick in every step.
	MaxRate = 1000 / step
	// A follower makes this share of its factor's move at once, and the rest late. The squares sum to 1.
	prompt, late = 0.65, 0.76
	// A factor's step has this deviation, and the whole market's is a share of that.
	volatility, marketShare = 4e-5, 0.3
)

var sectorNames = []string{"OIL", "AIR", "BANK", "CHIP", "DRUG", "SHOP", "MINE", "SHIP"}

// record is a tick, unless it has a message. Its time is in epoch milliseconds.
type record struct {
	symbol  string
	time    int64
	price   float64
	minor   bool
	message *message
}

type symbol struct {
	name string
	// sector is -1 for a loner, and own the deviation of the symbol's own moves beside a factor's.
	sector, member int
	own, logPrice  float64
}

// Simulation gives the same events however it is asked for them.
type Simulation struct {
	Settings
	random  *rand.Rand
	symbols []symbol
	// moves has each sector's factor in the last steps, in a ring.
	moves [][lagSteps + 1]float64
	steps int64
	// pending are the events of the last step that have not been given.
	pending []record
	crowd   crowd
	minors  minors
}

// New returns a market at its start.
func New(settings Settings) *Simulation {
	s := &Simulation{Settings: settings, random: rand.New(rand.NewPCG(settings.Seed, 0)), moves: make([][lagSteps + 1]float64, settings.Sectors)}
	add := func(name string, sector, member int, own float64) {
		s.symbols = append(s.symbols, symbol{name + strconv.Itoa(member+1), sector, member, own, math.Log(20 + 180*s.random.Float64())})
	}
	for sector := range s.Sectors {
		for member := range s.Size {
			add(sectorName(sector), sector, member, 0.3+0.45*s.random.Float64())
		}
	}
	for member := range s.Loners {
		add("SOLO", -1, member, 1)
	}
	// Each has its own random numbers, so that it changes nothing else.
	s.crowd.random, s.minors.random = rand.New(rand.NewPCG(settings.Seed, 1)), rand.New(rand.NewPCG(settings.Seed, 2))
	return s
}

func sectorName(sector int) string {
	if sector < len(sectorNames) {
		return sectorNames[sector]
	}
	return fmt.Sprintf("S%d-", sector+1)
}

// RegimeAt counts from 0.
func (s *Settings) RegimeAt(t time.Time) int {
	if s.Regime <= 0 {
		return 0
	}
	return int(t.Sub(s.Start) / s.Regime)
}

// part returns the sector whose factor moves a symbol in a regime, its sign, and whether the symbol leads.
func (s *Settings) part(of *symbol, regime int) (factor int, sign float64, leads bool) {
	if of.sector == 1 && regime%2 == 1 {
		return 0, -1, false
	}
	return of.sector, 1, of.sector >= 0 && of.member == (of.sector+regime)%s.Size
}

// Planted is the truth about a symbol in a regime.
type Planted struct {
	Symbol string
	// Group names the sector whose factor moves it, and is empty for a loner.
	Group string
	Leads bool
}

// Truth lists all symbols.
func (s *Simulation) Truth(regime int) []Planted {
	truth := make([]Planted, len(s.symbols))
	for i := range s.symbols {
		factor, _, leads := s.part(&s.symbols[i], regime)
		if truth[i] = (Planted{Symbol: s.symbols[i].name, Leads: leads}); factor >= 0 {
			truth[i].Group = sectorName(factor)
		}
	}
	return truth
}

// next returns the next event, unless that is not before a time.
func (s *Simulation) next(until time.Time) (record, bool) {
	for len(s.pending) == 0 && s.Start.UnixMilli()+s.steps*step < until.UnixMilli() {
		s.move()
	}
	if len(s.pending) == 0 || s.pending[0].time >= until.UnixMilli() {
		return record{}, false
	}
	next := s.pending[0]
	s.pending = s.pending[1:]
	return next, true
}

func (s *Simulation) move() {
	elapsed := time.Duration(s.steps*step) * time.Millisecond
	regime, began := s.RegimeAt(s.Start.Add(elapsed)), s.Start.UnixMilli()+elapsed.Milliseconds()
	now, before := s.steps%(lagSteps+1), (s.steps+1)%(lagSteps+1)
	s.steps++
	for sector := range s.moves {
		s.moves[sector][now] = s.random.NormFloat64()
	}
	whole := marketShare * s.random.NormFloat64()
	for i := range s.symbols {
		one := &s.symbols[i]
		own := one.own * s.random.NormFloat64()
		switch factor, sign, leads := s.part(one, regime); {
		case leads:
			one.logPrice += volatility * (whole + own/4 + s.moves[factor][now])
		case factor >= 0:
			one.logPrice += volatility * (own + sign*(whole+prompt*s.moves[factor][now]+late*s.moves[factor][before]))
		default:
			one.logPrice += volatility * (whole + own)
		}
		if s.random.Float64()*MaxRate < s.Rate {
			s.pending = append(s.pending, record{symbol: one.name, price: math.Exp(one.logPrice), time: began + s.random.Int64N(step)})
		}
	}
	s.talk(began)
	s.tickMinors(began)
	slices.SortStableFunc(s.pending, func(a, b record) int { return cmp.Compare(a.time, b.time) })
}
