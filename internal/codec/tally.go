package codec

import "strings"

// Input can invent names without end, so those beyond these bounds are counted
// together as OtherNames.
const (
	maxUnknownNames = 1000
	maxNameLength   = 256
)

// OtherNames stands in a Tally for the unknown names that it has no room for.
const OtherNames = "(others)"

// Tally counts accepted events by "Type.attribute".
type Tally struct {
	// Defaulted has the network's own attributes that events left out; Unknown the
	// names that no attribute has.
	Defaulted, Unknown map[string]int64
}

// NewTally returns an empty Tally.
func NewTally() Tally {
	return Tally{Defaulted: map[string]int64{}, Unknown: map[string]int64{}}
}

// MoveCounts adds to t what the Decoder has counted since the last call.
func (d *Decoder) MoveCounts(t Tally) {
	for _, b := range d.bindings {
		if b == nil {
			continue
		}
		for slot, n := range b.defaulted {
			if n > 0 {
				t.Defaulted[b.Name+"."+b.Attributes[slot].Name] += n
			}
		}
		clear(b.defaulted)
		for name, n := range b.unknown {
			if *n > 0 {
				t.Unknown[b.Name+"."+name] += *n
				*n = 0
			}
		}
	}
}

func (b *binding) unknownCounter(name string) *int64 {
	counter := b.unknown[name]
	if counter == nil && (len(b.unknown) >= maxUnknownNames || len(name) > maxNameLength) {
		name, counter = OtherNames, b.unknown[OtherNames]
	}
	if counter == nil {
		counter = new(int64)
		b.unknown[strings.Clone(name)] = counter
	}
	return counter
}

func count(counters []*int64) {
	for _, counter := range counters {
		*counter++
	}
}
