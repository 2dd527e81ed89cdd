package desk

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/store"
)

// recent holds the latest evidence of every subject, without pointers for the collector to trace.
// It is a queue of shelves, of which the oldest goes when the rest hold enough.
type recent struct {
	settings *model.Cases
	shelves  []*shelf
	// spare is the last shelf that went, for its memory.
	spare *shelf
}

// A shelf has records one after another. Each starts with 4 bytes for what latest had for its
// subject before it, and 8 each for its place, time, amount and expiry; then come
// its id, country, terminal and columns, each after a byte for its length.
type shelf struct {
	records []byte
	// latest has 1 more than the offset of each subject's last record.
	latest map[subject]uint32
	count  int
	// from is the entry of its first record.
	from uint64
}

const (
	shelves = 8
	// bytesEach bounds the mean size of a record; with larger ones fewer are held.
	bytesEach = 192
	headBytes = 4 + 4*8
	noExpiry  = math.MinInt64
	// indexBits holds an event's index in its batch.
	indexBits = 20
	// maxAmount keeps sums finite.
	maxAmount = 1e15
)

// layout has the slots of the evidence under one version of the rules; -1 for one that is left out.
type layout struct {
	kind                *event.Type
	key, amount, expiry int
	texts               []int
}

func newLayout(network *model.Network) layout {
	e := &network.Cases.Evidence
	t := network.Types.Lookup(e.Event)
	slot := func(name string) int {
		if slot, ok := t.Slot(name); ok {
			return slot
		}
		return -1
	}
	l := layout{t, slot(network.Cases.Key), slot(e.Amount), slot(e.Expiry), []int{slot(e.ID), slot(e.Country), slot(e.Terminal)}}
	for _, column := range e.Columns {
		l.texts = append(l.texts, slot(column.Name))
	}
	return l
}

// valueAt is null for what an event left out, unless the rules name a default: a case must not show a made-up 0.
func valueAt(e *event.Event, slot int) event.Value {
	if slot < 0 || e.Given(slot).IsAbsent() && !e.Type().Attributes[slot].HasDefault {
		return event.NullValue()
	}
	return e.Get(slot)
}

func textOf(v event.Value) string {
	switch v.Kind() {
	case event.Null:
		return ""
	case event.Date:
		return event.FormatDate(v.Int())
	}
	return v.String()
}

// add copies the indexth event of an entry that arrived at a wall time.
func (r *recent) add(l *layout, e *event.Event, key string, s subject, entry uint64, index int, at int64) {
	last := r.lastWithRoom(entry)
	if occurred, ok := e.Time(); ok {
		at = occurred
	}
	amount, expiry := math.NaN(), int64(noExpiry)
	if v := valueAt(e, l.amount); v.Is(event.Double) {
		amount = v.Double()
	} else if v.Is(event.Int) {
		amount = float64(v.Int())
	}
	if v := valueAt(e, l.expiry); v.Is(event.Date) {
		expiry = v.Int()
	}
	b := binary.LittleEndian.AppendUint32(last.records, last.latest[s])
	for _, word := range [...]uint64{entry<<indexBits | uint64(index), uint64(at), math.Float64bits(amount), uint64(expiry)} {
		b = binary.LittleEndian.AppendUint64(b, word)
	}
	for _, slot := range l.texts {
		text := keepable(r.settings, key, textOf(valueAt(e, slot)))
		b = append(append(b, byte(len(text))), text...)
	}
	last.latest[s], last.records = uint32(len(last.records))+1, b
	last.count++
}

func (r *recent) lastWithRoom(entry uint64) *shelf {
	each := (r.settings.Evidence.Held + shelves - 1) / shelves
	if n := len(r.shelves); n > 0 && r.shelves[n-1].count < each && len(r.shelves[n-1].records) < each*bytesEach {
		return r.shelves[n-1]
	}
	next := &shelf{from: entry, latest: map[subject]uint32{}}
	if r.spare != nil {
		clear(r.spare.latest)
		next.records, next.latest, r.spare = r.spare.records[:0], r.spare.latest, nil
	}
	r.shelves = append(r.shelves, next)
	return next
}

// trim comes between rounds, so that no batch pushes out the evidence of its own detections.
func (r *recent) trim() {
	if surplus := len(r.shelves) - (shelves + 1); surplus > 0 {
		r.spare = r.shelves[0]
		r.shelves = slices.Delete(r.shelves, 0, surplus)
	}
}

// heldFrom returns the first entry of which anything is held, or else the one given.
func (r *recent) heldFrom(otherwise uint64) uint64 {
	if len(r.shelves) == 0 {
		return otherwise
	}
	return r.shelves[0].from
}

// of returns a subject's latest evidence after a place, up to a limit, in the order of arrival.
func (r *recent) of(s subject, after int64, limit int) (found []store.Exhibit) {
	defer func() { slices.Reverse(found) }()
	for _, shelf := range slices.Backward(r.shelves) {
		for at := shelf.latest[s]; at > 0; at = binary.LittleEndian.Uint32(shelf.records[at-1:]) {
			record := shelf.records[at-1:]
			if len(found) == limit || int64(binary.LittleEndian.Uint64(record[4:])) <= after {
				return found
			}
			found = append(found, r.decode(record))
		}
	}
	return found
}

func (r *recent) decode(record []byte) store.Exhibit {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(record[4+8*i:]) }
	rest := record[headBytes:]
	text := func() string {
		end := 1 + int(rest[0])
		defer func() { rest = rest[end:] }()
		return string(rest[1:end])
	}
	e := store.Exhibit{Place: int64(word(0)), Occurred: int64(word(1)), ID: text(), Country: text(), Terminal: text()}
	if amount := math.Float64frombits(word(2)); math.Abs(amount) <= maxAmount {
		e.Amount = &amount
	}
	if expiry := int64(word(3)); expiry != noExpiry {
		e.Expiry = &expiry
	}
	details := map[string]string{}
	for _, column := range r.settings.Evidence.Columns {
		if value := text(); value != "" {
			details[column.Name] = value
		}
	}
	e.Details = mustJSON(details)
	return e
}

// mustJSON is for this package's own text and finite numbers.
func mustJSON(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
