package fraud

import (
	"math"
	"time"
)

// How rare each sort of purchase is. Sprees and borders are what rules take for fraud.
const (
	onlineOneIn   = 6
	wrongCVVOneIn = 40
	spreeOneIn    = 400
	borderOneIn   = 4000
)

// purchase plans what an ordinary holder buys.
func (s *Simulation) purchase(at time.Time) {
	c := s.anyCard(at)
	p := s.pay(c, at, s.usualAmount(c), c.today)
	switch {
	case s.oneIn(onlineOneIn):
		p.online, p.wrongCVV = true, s.oneIn(wrongCVVOneIn)
	case s.oneIn(spreeOneIn):
		for range 2 + s.random.IntN(3) {
			at = at.Add(s.seconds(60, 240))
			s.plan(s.pay(c, at, s.usualAmount(c), c.today))
		}
	case s.oneIn(borderOneIn) && c.today.neighbour != 0:
		s.plan(s.pay(c, at.Add(s.seconds(480, 1200)), s.usualAmount(c), countryWith(c.today.neighbour)))
	}
	s.plan(p)
}

func (s *Simulation) usualAmount(c card) float64 {
	return c.usual * math.Exp(0.9*s.random.NormFloat64())
}
