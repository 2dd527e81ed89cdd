package decision

import (
	"math"

	"github.com/portent-cep/portent/decision/internal/saved"
	"github.com/portent-cep/portent/internal/mem"
)

// diary has a key's volume in each period of the last days, in a ring. It is empty if the rule has no days.
type diary struct {
	ring         []float64
	days, perDay int64
}

func (v *volume) diary(state mem.Ref) diary {
	if v.days == 0 {
		return diary{}
	}
	return diary{mem.SliceAt[float64](v.host.Memory.Bytes(state), uint32(mem.SizeOf[tally]()), uint32(v.days*v.perDay)), v.days, v.perDay}
}

func (d diary) length() int64 { return int64(len(d.ring)) }

func (d diary) at(period int64) *float64 { return &d.ring[modulo(period, d.length())] }

func (d diary) write(period int64, value float64) {
	if d.days > 0 {
		*d.at(period) = value
	}
}

func (d diary) erase(from, to int64) {
	for period := max(from, to-d.length()); period < to; period++ {
		*d.at(period) = 0
	}
}

// usual is the mean of a period's time of day on earlier days, of a key that is so many periods old. It is NaN on the first day.
func (d diary) usual(period, age int64) float64 {
	if d.days == 0 || age < d.perDay {
		return math.NaN()
	}
	days, sum := min(d.days, age/d.perDay), 0.0
	for back := range days {
		sum += *d.at(period - (back+1)*d.perDay)
	}
	return sum / float64(days)
}

// pass leaves out the zeros, which are most of a rare key's diary.
func (d diary) pass(f saved.Form) {
	var used []int64
	for period := range d.length() {
		if *d.at(period) != 0 {
			used = append(used, period)
		}
	}
	saved.List(f, &used, int(d.length()), func(period *int64) {
		f.Ints(period)
		f.Floats(d.at(*period))
	})
}
