package explain

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// Fingerprinter gives events their fingerprints: hashes of their types, and of the attributes that lead to
// a rule's key. A replay can pass over events that have none of the fingerprints that it Needs.
type Fingerprinter struct {
	// slots and types go by the types' Index.
	slots [][]int
	types []uint64
	// Scheme differs between Fingerprinters that may give one event different fingerprints. It is stored.
	Scheme uint64
	text   []byte
}

// lackingPrint is for an attribute that gives no key.
const lackingPrint = 0x9e3779b97f4a7c15

func typePrint(t *event.Type) uint64 { return xxh3.HashStringSeed(t.Name, 1) }

// NewFingerprinter returns one that is for one goroutine.
func NewFingerprinter(network *model.Network) *Fingerprinter {
	all := newNeeds(network)
	for _, r := range network.Rules {
		for _, s := range splitters(r) {
			all.part(r, s, "")
		}
	}
	p, scheme := &Fingerprinter{slots: make([][]int, len(network.Types.Types))}, ""
	for _, t := range network.Types.Types {
		p.types = append(p.types, typePrint(t))
		for slot, a := range t.Attributes {
			if all.values[value{t, slot, ""}] {
				p.slots[t.Index], scheme = append(p.slots[t.Index], slot), scheme+t.Name+"\x00"+a.Name+"\x00"
			}
		}
	}
	p.Scheme = xxh3.HashString(scheme)
	return p
}

// Append leaves out some repeats.
func (p *Fingerprinter) Append(prints []uint64, events []event.Event) []uint64 {
	var recent [256]uint64
	add := func(hash uint64) {
		if seen := &recent[hash%uint64(len(recent))]; *seen != hash {
			*seen, prints = hash, append(prints, hash)
		}
	}
	for i := range events {
		e := &events[i]
		add(p.types[e.Type().Index])
		for _, slot := range p.slots[e.Type().Index] {
			v := e.Given(slot)
			if v.Kind() == event.String {
				add(xxh3.HashString(v.Str()))
				continue
			}
			p.text = e.Get(slot).AppendText(p.text[:0])
			if add(xxh3.Hash(p.text)); lacks(e, slot) {
				add(lackingPrint)
			}
		}
	}
	return prints
}

// Wanted lists fingerprints of which every event that is needed has at least one.
func (p *Fingerprinter) Wanted(n *Needs) (prints []uint64) {
	for t := range n.types {
		prints = append(prints, typePrint(t))
	}
	for v := range n.values {
		if slices.Contains(p.slots[v.typ.Index], v.slot) {
			prints = append(prints, xxh3.HashString(v.text))
		} else {
			prints = append(prints, typePrint(v.typ))
		}
	}
	if n.unkeyed {
		prints = append(prints, lackingPrint)
	}
	return prints
}
