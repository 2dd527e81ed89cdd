// Package fraud simulates card payments for rules/fraud.json: ordinary holders, and
// labelled attacks among them. It is behind `portent simulate fraud` and `portent demo`,
// and of no use to programs that embed Portent.
package fraud

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"time"
)

// Settings describe a simulation. Equal settings give equal payments, however they are asked for.
type Settings struct {
	Seed  uint64
	Start time.Time
	Cards int
	// Rate is the mean number of ordinary purchases in a second.
	Rate float64
	// AttackEvery is the mean time between the starts of attacks, or 0 for none.
	AttackEvery time.Duration
}

// Payment is one transaction.
type Payment struct {
	ID   string
	Time time.Time
	// Attack names the kind of attack that the payment is part of, and Incident numbers it. Both are zero for a genuine payment.
	Attack   string
	Incident int

	card     card
	euros    float64
	country  int
	terminal string
	online   bool
	wrongCVV bool
}

// AppendJSON appends the payment as a line of input, without its label.
func (p *Payment) AppendJSON(text []byte) []byte {
	online, cvv := 0, 16
	if p.online {
		online = 1
	}
	if p.wrongCVV {
		cvv = 1
	}
	return fmt.Appendf(text, `{"Name":"Transaction","OccurrenceTime":%q,"transaction_id":%q,"card_pan":%q,"card_country":%d,`+
		`"card_exp_date":%q,"amount_eur":%.2f,"acquirer_country":%d,"terminal_id":%q,"is_cnp":%d,"cvv_validation":%d}`+"\n",
		p.Time.UTC().Format("2006-01-02T15:04:05.000Z"), p.ID, p.card.number, p.card.home.code,
		p.card.expires.Format(time.RFC3339), p.euros, p.country, p.terminal, online, cvv)
}

// Simulation gives payments in order of time.
type Simulation struct {
	Settings
	random *rand.Rand
	// planned holds the payments that have been decided on, by time.
	planned                  []Payment
	nextPurchase, nextAttack time.Time
	incidents, made          int
}

// New returns a simulation at its start.
func New(settings Settings) *Simulation {
	s := &Simulation{Settings: settings, random: rand.New(rand.NewPCG(settings.Seed, 0))}
	s.nextPurchase, s.nextAttack = s.Start.Add(s.wait(1/s.Rate)), s.Start.Add(s.wait(s.AttackEvery.Seconds()))
	return s
}

// Next returns the next payment, unless it is at or after until.
func (s *Simulation) Next(until time.Time) (Payment, bool) {
	for len(s.planned) == 0 || !s.planned[0].Time.Before(s.nextStart()) {
		if at := s.nextStart(); at.Equal(s.nextPurchase) {
			s.purchase(at)
			s.nextPurchase = at.Add(s.wait(1 / s.Rate))
		} else {
			s.attack(at)
			s.nextAttack = at.Add(s.wait(s.AttackEvery.Seconds()))
		}
	}
	p := s.planned[0]
	if !p.Time.Before(until) {
		return Payment{}, false
	}
	s.planned = s.planned[1:]
	s.made++
	// The start sets two simulations with one seed apart.
	p.ID = fmt.Sprintf("%x-%06d", s.Start.Unix(), s.made)
	return p, true
}

func (s *Simulation) nextStart() time.Time {
	if s.AttackEvery > 0 && s.nextAttack.Before(s.nextPurchase) {
		return s.nextAttack
	}
	return s.nextPurchase
}

func (s *Simulation) plan(p Payment) {
	after := sort.Search(len(s.planned), func(i int) bool { return s.planned[i].Time.After(p.Time) })
	s.planned = slices.Insert(s.planned, after, p)
}

// wait draws the time to the next of some independent happenings.
func (s *Simulation) wait(meanSeconds float64) time.Duration {
	return time.Duration(s.random.ExpFloat64() * meanSeconds * float64(time.Second))
}

func (s *Simulation) between(least, most float64) float64 {
	return least + s.random.Float64()*(most-least)
}

func (s *Simulation) seconds(least, most float64) time.Duration {
	return time.Duration(s.between(least, most) * float64(time.Second))
}

func (s *Simulation) oneIn(n int) bool { return s.random.IntN(n) == 0 }
