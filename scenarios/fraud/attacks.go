package fraud

import "time"

// attacks lists the kinds. The shipped rules miss card testing, which leaves an analyst something to write.
var attacks = []struct {
	name     string
	payments func(s *Simulation, at time.Time) []Payment
}{
	{"rising-amounts", (*Simulation).feelForTheLimit},
	{"copied-card", (*Simulation).useACopy},
	{"discarded-card", (*Simulation).drainAnOldCard},
	{"card-testing", (*Simulation).testOnline},
}

// Thieves go back to the first few terminals of a country, which links their cases.
const crookedTerminals = 2

func (s *Simulation) attack(at time.Time) {
	s.incidents++
	kind := attacks[s.random.IntN(len(attacks))]
	for _, p := range kind.payments(s, at) {
		p.Attack, p.Incident = kind.name, s.incidents
		s.plan(p)
	}
}

func (s *Simulation) steal(c card, at time.Time, euros float64, in country) Payment {
	p := s.pay(c, at, euros, in)
	if !s.oneIn(3) {
		p.terminal = terminal(in, s.random.IntN(crookedTerminals))
	}
	return p
}

// feelForTheLimit is sometimes too short for the shipped rule, which waits for four payments.
func (s *Simulation) feelForTheLimit(at time.Time) (payments []Payment) {
	c, euros := s.anyCard(at), s.between(4, 40)
	for range 3 + s.random.IntN(4) {
		payments = append(payments, s.steal(c, at, euros, c.today))
		at, euros = at.Add(s.seconds(3, 20)), euros*s.between(1.5, 2.8)
	}
	return payments
}

// useACopy pays abroad soon after the holder has paid.
func (s *Simulation) useACopy(at time.Time) (payments []Payment) {
	c := s.anyCard(at)
	s.plan(s.pay(c, at, s.usualAmount(c), c.today))
	abroad := c.today
	for abroad == c.today {
		abroad = countries[s.random.IntN(len(countries))]
	}
	for range 1 + s.random.IntN(2) {
		at = at.Add(s.seconds(5, 90))
		payments = append(payments, s.steal(c, at, s.between(150, 1400), abroad))
	}
	return payments
}

// drainAnOldCard uses a card that its holder has thrown away, and so is none of those in use.
func (s *Simulation) drainAnOldCard(at time.Time) (payments []Payment) {
	c := s.card(s.Cards+s.incidents, at)
	c.expires = at.UTC().Truncate(day).AddDate(0, 0, 2+s.random.IntN(5))
	for range 5 + s.random.IntN(4) {
		payments = append(payments, s.steal(c, at, s.between(25, 220), c.home))
		at = at.Add(s.seconds(3, 25))
	}
	return payments
}

// testOnline tries a stolen number with small amounts, and then spends.
func (s *Simulation) testOnline(at time.Time) (payments []Payment) {
	c, shop := s.anyCard(at), homes[s.random.IntN(len(homes))]
	for tries := 3 + s.random.IntN(3); tries >= 0; tries-- {
		p := s.steal(c, at, s.between(0.5, 2), shop)
		if p.online, p.wrongCVV = true, tries > 1 && s.oneIn(2); tries == 0 {
			p.euros = s.between(500, 2500)
		}
		payments, at = append(payments, p), at.Add(s.seconds(2, 15))
	}
	return payments
}
