package window

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/bits"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/wire"
)

// Mask is a set of positions in a list of segmentations.
type Mask uint32

// Within reports whether every member of m is in other.
func (m Mask) Within(other Mask) bool { return m&^other == 0 }

// Key has an entry for each segmentation in Mask. Text holds the entries in order,
// all but the last behind their lengths, so that the usual key of one entry is
// just its attribute's text.
type Key struct {
	Mask Mask
	Text string
}

// KeyOf returns the key that has an entry for each of the first segmentations.
func KeyOf(entries []string) Key {
	var text []byte
	for i, entry := range entries {
		text = appendEntry(text, event.StringValue(entry), i == len(entries)-1)
	}
	return Key{1<<len(entries) - 1, string(text)}
}

// Hash is the same in every process. Its upper half picks a shard and its lower
// half a place in that shard's table.
func (k Key) Hash() uint64 { return xxh3.HashString(k.Text) + uint64(k.Mask) }

// Entries yields each entry with the position of its segmentation.
func (k Key) Entries() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for rest, text := k.Mask, k.Text; rest != 0; {
			position, entry := bits.TrailingZeros32(uint32(rest)), text
			if rest &= rest - 1; rest != 0 {
				end := lengthSize + int(binary.LittleEndian.Uint32([]byte(text[:lengthSize])))
				entry, text = text[lengthSize:end], text[end:]
			}
			if !yield(position, entry) {
				return
			}
		}
	}
}

// Entry returns the entry of one segmentation, if k has it.
func (k Key) Entry(position int) (string, bool) {
	for at, entry := range k.Entries() {
		if at == position {
			return entry, true
		}
	}
	return "", false
}

// Project returns the part of k that is in mask, which lies within k.Mask. The
// result may borrow from buf.
func (k Key) Project(mask Mask, buf *[]byte) Key {
	*buf = (*buf)[:0]
	for position, entry := range k.Entries() {
		if rest := mask >> position; rest&1 == 1 {
			*buf = appendEntry(*buf, event.StringValue(entry), rest == 1)
		}
	}
	return Key{mask, event.BorrowedString(*buf).Str()}
}

const lengthSize = 4

func appendEntry(text []byte, v event.Value, last bool) []byte {
	if last {
		return v.AppendText(text)
	}
	start := len(text)
	text = v.AppendText(append(text, make([]byte, lengthSize)...))
	binary.LittleEndian.PutUint32(text[start:], uint32(len(text)-start-lengthSize))
	return text
}

// Save writes the mask and then each entry.
func (k Key) Save(w *wire.Writer) {
	w.Uint(uint64(k.Mask))
	for _, entry := range k.Entries() {
		w.Text(entry)
	}
}

// Keyer gives events their keys in a list of segmentations. It is safe for concurrent use.
type Keyer struct {
	Segmentations []*model.Segmentation
	byType        []recipe
}

type recipe struct {
	mask    Mask
	entries []ingredient
	// slot is -1 unless the whole key is one attribute.
	slot int
}

type ingredient struct {
	program *expression.Program
	isNull  error
}

// NewKeyer prepares for events of the given types.
func NewKeyer(segmentations []*model.Segmentation, types []*event.Type) *Keyer {
	k := &Keyer{Segmentations: segmentations}
	for _, t := range types {
		var r recipe
		for position, s := range segmentations {
			if program := s.Keys[t]; program != nil {
				r.mask |= 1 << position
				r.entries = append(r.entries, ingredient{program, fmt.Errorf("%s gives null for this %s", s.Name, t.Name)})
			}
		}
		r.slot = r.plainSlot(t)
		k.byType = append(k.byType, make([]recipe, max(0, t.Index+1-len(k.byType)))...)
		k.byType[t.Index] = r
	}
	return k
}

func (r *recipe) plainSlot(t *event.Type) int {
	if len(r.entries) == 1 {
		if read, plain := r.entries[0].program.Plain(); plain {
			if slot, known := t.Slot(read.Attribute); known {
				return slot
			}
		}
	}
	return -1
}

// Full returns the mask of a key that has every entry.
func (k *Keyer) Full() Mask { return 1<<len(k.Segmentations) - 1 }

// Mask returns the mask of every key of a type.
func (k *Keyer) Mask(t *event.Type) Mask { return k.byType[t.Index].mask }

// AtHand is the quick part of Of. It gives the key that is one attribute's text.
func (k *Keyer) AtHand(e *event.Event) (_ Key, ok bool) {
	r := &k.byType[e.Type().Index]
	text, ok := e.Text(r.slot)
	return Key{r.mask, text}, ok
}

// Of returns the key of env.Events[0]. It borrows from the event, or from what it appends to buf.
func (k *Keyer) Of(env *expression.Env, buf *[]byte) (Key, error) {
	r, start := &k.byType[env.Events[0].Type().Index], len(*buf)
	switch v := env.Events[0].Given(r.slot); v.Kind() {
	case event.String:
		return Key{r.mask, v.Str()}, nil
	case event.Int:
		*buf = strconv.AppendInt(*buf, v.Int(), 10)
		return Key{r.mask, event.BorrowedString((*buf)[start:]).Str()}, nil
	}
	for i := range r.entries {
		v, err := r.entries[i].program.Eval(env)
		switch {
		case err != nil:
			return Key{}, err
		case v.Is(event.Null):
			return Key{}, r.entries[i].isNull
		}
		*buf = appendEntry(*buf, v, i == len(r.entries)-1)
	}
	return Key{r.mask, event.BorrowedString((*buf)[start:]).Str()}, nil
}

// Load reads what Key.Save wrote.
func (k *Keyer) Load(r *wire.Reader) Key {
	mask := Mask(r.Below(int(k.Full()) + 1))
	var text []byte
	for rest := mask; rest != 0; rest &= rest - 1 {
		text = appendEntry(text, event.StringValue(r.Text()), rest&(rest-1) == 0)
	}
	return Key{mask, string(text)}
}
