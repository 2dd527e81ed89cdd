package codec

import (
	"fmt"
	"strings"

	"github.com/portent-cep/portent/internal/event"
)

// Tags is the punctuation of Proton's tag format, Name=Payment;amount=5; in which
// nothing is quoted or escaped. Neither field is empty.
type Tags struct {
	Delimiter, Separator string
}

// Tag reads one line of tags.
func (d *Decoder) Tag(t Tags, record []byte) (event.Event, error) {
	name, err := d.splitTags(t, record)
	if err != nil {
		return event.Event{}, err
	}
	b, err := d.typeNamed(name)
	if err != nil {
		return event.Event{}, err
	}
	values := d.take(len(b.Attributes))
	d.counters = d.counters[:0]
	for i := 0; i < len(d.fields); i += 2 {
		key, text := d.fields[i], d.fields[i+1]
		slot, ok := b.Slot(key)
		switch {
		case !ok:
			d.counters = append(d.counters, b.unknownCounter(key))
		case !values[slot].IsAbsent():
			return event.Event{}, givenTwice(key)
		default:
			if values[slot], err = d.field(&b.Attributes[slot], text); err != nil {
				return event.Event{}, err
			}
		}
	}
	return d.accept(b, values)
}

// splitTags leaves the other names and their values in d.fields, by turns.
func (d *Decoder) splitTags(t Tags, record []byte) (name string, err error) {
	if len(record) > MaxRecord {
		return "", ErrTooLong
	}
	d.fields = d.fields[:0]
	named := false
	for rest, number := borrow(record), 1; rest != ""; number++ {
		var tag string
		tag, rest, _ = strings.Cut(rest, t.Delimiter)
		key, text, ok := strings.Cut(tag, t.Separator)
		if key, text = strings.TrimSpace(key), strings.TrimSpace(text); text == "''" {
			text = ""
		}
		switch {
		case !ok && key == "":
		case !ok || key == "":
			return "", fmt.Errorf("tag %d is not of the form name%svalue", number, t.Separator)
		case key != nameKey:
			d.fields = append(d.fields, key, text)
		case named:
			return "", givenTwice(nameKey)
		default:
			name, named = text, true
		}
	}
	return name, nil
}
