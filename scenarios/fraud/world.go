package fraud

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// country has its telephone code, as in SPEEDD's data.
type country struct {
	code    int
	letters string
	// share is its weight among card holders, and neighbour the code of a country that is minutes away for some of them.
	share, neighbour int
}

var countries = []country{
	{49, "DE", 20, 43}, {33, "FR", 16, 32}, {44, "GB", 15, 353}, {39, "IT", 12, 41}, {34, "ES", 10, 351}, {48, "PL", 6, 49},
	{31, "NL", 5, 32}, {32, "BE", 3, 31}, {46, "SE", 3, 45}, {351, "PT", 3, 34}, {43, "AT", 2, 49}, {41, "CH", 2, 33},
	{45, "DK", 2, 46}, {353, "IE", 1, 44}, {55, "BR", 0, 0}, {81, "JP", 0, 0}, {61, "AU", 0, 0}, {66, "TH", 0, 0},
}

// homes lists each country as often as its share.
var homes = func() (list []country) {
	for _, c := range countries {
		for range c.share {
			list = append(list, c)
		}
	}
	return list
}()

func countryWith(code int) country {
	for _, c := range countries {
		if c.code == code {
			return c
		}
	}
	panic(fmt.Sprint("no country has the code ", code))
}

const (
	day      = 24 * time.Hour
	cardLife = 4 * 365 * day
	// A country has terminalsPerShare for each unit of its share, and one more set.
	terminalsPerShare = 30
	travelOneDayIn    = 40
)

type card struct {
	number  string
	home    country
	expires time.Time
	// usual is the holder's median purchase, in euros.
	usual float64
	// today is where the holder is.
	today country
}

// card computes a card as it is at some time, so that millions of them take no memory.
func (s *Simulation) card(index int, at time.Time) card {
	// The multiplier spreads neighbouring numbers over the generator's states.
	spread := uint64(index+1) * 0x9e3779b97f4a7c15
	own := rand.New(rand.NewPCG(s.Seed, spread))
	c := card{
		// No issuer has the prefix 0000. The rest is a permutation of the indexes.
		number: fmt.Sprintf("0000%012d", uint64(index+1)*7_919_357_311%1_000_000_000_000),
		home:   homes[own.IntN(len(homes))],
		usual:  22 * math.Exp(0.5*own.NormFloat64()),
	}
	issued := time.Unix(0, 0).Add(-time.Duration(own.Int64N(int64(cardLife))))
	c.expires = at.Add(cardLife - at.Sub(issued)%cardLife).UTC().Truncate(day).Add(day)
	daily := rand.New(rand.NewPCG(uint64(at.Truncate(day).Unix()), spread))
	if c.today = c.home; daily.IntN(travelOneDayIn) == 0 {
		c.today = countries[daily.IntN(len(countries))]
	}
	return c
}

func (s *Simulation) anyCard(at time.Time) card { return s.card(s.random.IntN(s.Cards), at) }

func terminal(in country, number int) string { return fmt.Sprintf("%s-%04d", in.letters, 1000+number) }

// pay returns a payment in person, at any terminal of a country.
func (s *Simulation) pay(c card, at time.Time, euros float64, in country) Payment {
	return Payment{
		Time: at, card: c, euros: max(0.01, euros), country: in.code,
		terminal: terminal(in, s.random.IntN(terminalsPerShare*(in.share+1))),
	}
}
