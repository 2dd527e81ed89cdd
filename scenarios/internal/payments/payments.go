// Package payments generates card transactions for the fraud rules.
package payments

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"time"
)

const (
	abroadOneIn = 200
	onlineOneIn = 10
	badCVVOneIn = 25
	// cardMonths is how long a card lasts, so one in that many expires next month.
	cardMonths = 48
	terminals  = 5_000_000
)

// start is the last day of a month, so that some cards are about to expire.
var start = time.Date(2026, time.February, 28, 12, 0, 0, 0, time.UTC)

// countries are telephone codes, as in SPEEDD's data.
var countries = []int{
	1, 30, 31, 32, 33, 34, 36, 39, 40, 41, 43, 44, 45, 46, 47, 48, 49, 55,
	61, 81, 90, 351, 352, 353, 354, 356, 357, 358, 359, 370, 371, 372, 385, 386, 420, 421,
}

// Workload describes a stream of transactions. Equal workloads give equal bytes.
type Workload struct {
	Events, Cards int
	Seed          uint64
	// Spacing lies between the times of two transactions. Zero is 3 ms.
	Spacing time.Duration
}

func (w Workload) spacing() time.Duration { return cmp.Or(w.Spacing, 3*time.Millisecond) }

// Time returns that of a transaction, counted from 0.
func (w Workload) Time(index int) time.Time { return start.Add(time.Duration(index) * w.spacing()) }

// Index is the inverse of Time.
func (w Workload) Index(t time.Time) int { return int(t.Sub(start) / w.spacing()) }

type card struct {
	pan [2]uint64
	// home is an index into countries.
	home    int
	expires time.Time
}

// card computes a card from its number, so that a million of them take no memory.
func (w Workload) card(number uint64) card {
	// The multiplier spreads neighbouring numbers over the generator's states.
	random := rand.New(rand.NewPCG(w.Seed, (number+1)*0x9e3779b97f4a7c15))
	return card{
		pan:     [2]uint64{random.Uint64(), random.Uint64()},
		home:    random.IntN(len(countries)),
		expires: time.Date(start.Year(), start.Month()+1+time.Month(random.IntN(cardMonths)), 1, 0, 0, 0, 0, time.UTC),
	}
}

const lineFormat = `{"Name":"Transaction","OccurrenceTime":%d,"transaction_id":"%016x%016x","is_cnp":%d,"amount_eur":%.2f,` +
	`"card_pan":"%016x%016x","card_exp_date":%d,"card_country":%d,"acquirer_country":%d,"terminal_id":"%d","cvv_validation":%d}` + "\n"

// Stream gives a workload's transactions in order, and goes on past its Events.
type Stream struct {
	workload Workload
	random   *rand.Rand
	next     int
}

// Stream starts at the first transaction.
func (w Workload) Stream() *Stream {
	return &Stream{workload: w, random: rand.New(rand.NewPCG(w.Seed, 0))}
}

// Append appends the next transactions as JSON Lines.
func (s *Stream) Append(text []byte, count int) []byte {
	w, random := s.workload, s.random
	for range count {
		c := w.card(random.Uint64N(uint64(w.Cards)))
		where, online, cvv := c.home, 0, 16
		if random.IntN(abroadOneIn) == 0 {
			where = (c.home + 1 + random.IntN(len(countries)-1)) % len(countries)
		}
		if random.IntN(onlineOneIn) == 0 {
			online = 1
		}
		if random.IntN(badCVVOneIn) == 0 {
			cvv = 1
		}
		// Log-normal, with a median of 25 euros and one in a hundred over 300.
		amount := 0.01 + 25*math.Exp(1.1*random.NormFloat64())
		text = fmt.Appendf(text, lineFormat, w.Time(s.next).UnixMilli(), random.Uint64(), random.Uint64(), online, amount,
			c.pan[0], c.pan[1], c.expires.UnixMilli(), countries[c.home], countries[where], random.IntN(terminals), cvv)
		s.next++
	}
	return text
}

// Write writes the transactions as JSON Lines.
func (w Workload) Write(out io.Writer) (err error) {
	const step = 4096
	var text []byte
	for stream, left := w.Stream(), w.Events; left > 0 && err == nil; left -= step {
		text = stream.Append(text[:0], min(left, step))
		_, err = out.Write(text)
	}
	return err
}

// WriteFile is Write to a new file.
func (w Workload) WriteFile(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// Without the sync, the kernel would write the file out during the measurements.
	return errors.Join(w.Write(file), file.Sync(), file.Close())
}
