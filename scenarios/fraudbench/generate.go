//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"time"
)

const (
	spacing     = 3 * time.Millisecond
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

// workload describes a stream of transactions. Equal workloads give equal bytes.
type workload struct {
	events, cards int
	seed          uint64
}

type card struct {
	pan [2]uint64
	// home is an index into countries.
	home    int
	expires time.Time
}

// card computes a card from its number, so that a million of them take no memory.
func (w workload) card(number uint64) card {
	// The multiplier spreads neighbouring numbers over the generator's states.
	random := rand.New(rand.NewPCG(w.seed, (number+1)*0x9e3779b97f4a7c15))
	return card{
		pan:     [2]uint64{random.Uint64(), random.Uint64()},
		home:    random.IntN(len(countries)),
		expires: time.Date(start.Year(), start.Month()+1+time.Month(random.IntN(cardMonths)), 1, 0, 0, 0, 0, time.UTC),
	}
}

const lineFormat = `{"Name":"Transaction","OccurrenceTime":%d,"transaction_id":"%016x%016x","is_cnp":%d,"amount_eur":%.2f,` +
	`"card_pan":"%016x%016x","card_exp_date":%d,"card_country":%d,"acquirer_country":%d,"terminal_id":"%d","cvv_validation":%d}` + "\n"

// write writes the transactions as JSON Lines.
func (w workload) write(out io.Writer) error {
	random := rand.New(rand.NewPCG(w.seed, 0))
	buffered := bufio.NewWriterSize(out, 1<<20)
	for i := range w.events {
		c := w.card(random.Uint64N(uint64(w.cards)))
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
		at := start.Add(time.Duration(i) * spacing)
		fmt.Fprintf(buffered, lineFormat, at.UnixMilli(), random.Uint64(), random.Uint64(), online, amount,
			c.pan[0], c.pan[1], c.expires.UnixMilli(), countries[c.home], countries[where], random.IntN(terminals), cvv)
	}
	return buffered.Flush()
}

func (w workload) writeFile(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// Without the sync, the kernel would write the file out during the measurements.
	return errors.Join(w.write(file), file.Sync(), file.Close())
}
