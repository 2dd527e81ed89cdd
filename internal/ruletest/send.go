package ruletest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/internal/table"
)

// sending is a line of the form [late] [TIME] [repeat N [every DURATION]] [send] EVENT.
type sending struct {
	late, timed bool
	at          int64
	// times is 0 for a line without repeat.
	times int
	every int64

	// The event is a type with attributes, or a line of JSON.
	typ   *event.Type
	pairs []pair
	json  string
}

func (c *compiler) send(s *scanner) error {
	line, err := c.readSending(s)
	if err != nil {
		return err
	}
	for round := 1; round <= max(line.times, 1); round++ {
		if round > 1 {
			if line.at, err = (clock{now: line.at}).after(line.every); err != nil {
				return err
			}
		}
		c.sent++
		e, err := c.build(line, min(round, line.times))
		if err == nil {
			err = c.place(e, line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) readSending(s *scanner) (line *sending, err error) {
	line = &sending{late: s.take("late"), at: c.clock.now}
	if line.timed = s.atTime(); line.timed {
		if line.at, err = c.time(s); err != nil {
			return nil, err
		}
		if s.done() {
			return nil, errors.New(`a time alone does nothing; put an event after it, or write "wait 15m" or "wait until 09:30"`)
		}
	}
	if s.take("repeat") {
		if line.times, err = strconv.Atoi(s.word()); err != nil || line.times < 1 {
			return nil, errors.New(`repeat needs a count, as in "repeat 5 every 10s Login user=ann"`)
		}
		if line.times > maxSteps {
			return nil, errTooMuch
		}
		if s.take("every") {
			if line.every, err = duration(s.word()); err != nil {
				return nil, err
			}
		}
	}
	if s.take("send"); s.at("{") {
		var raw json.RawMessage
		if err := s.json(&raw); err != nil {
			return nil, fmt.Errorf("this is not a JSON object on one line: %w", err)
		}
		line.json = string(raw)
		return line, s.end()
	}
	if word := s.peek(); slices.Contains(keywords, word) && c.network.Types.Lookup(word) == nil {
		return nil, fmt.Errorf("%s must begin its line", word)
	}
	if line.typ, err = c.eventType(s, keywords...); err == nil {
		line.pairs, err = s.pairs()
	}
	return line, err
}

// place gives an event the time of its line, or the line that of its event.
func (c *compiler) place(e *event.Event, line *sending) error {
	at, own := e.Time()
	switch {
	case own && (line.timed || line.every > 0):
		return errors.New("the event has an OccurrenceTime, so its line cannot give it a time too")
	case !own:
		at = line.at
		e.Set(event.OccurrenceSlot, event.DateValue(at))
	}
	// Lines that were pasted from a log come as they are.
	if at >= c.clock.now || !c.clock.running || !line.late && !own {
		if err := c.clock.moveTo(at); err != nil {
			return err
		}
	}
	return cmp.Or(codec.CheckRequired(e.Type(), e.Slots()), c.add(step{event: e}))
}

// build makes the event of one round of a repeat. The round is 0 without one.
func (c *compiler) build(line *sending, round int) (*event.Event, error) {
	if line.json != "" {
		return c.decode(strings.ReplaceAll(line.json, counter, strconv.Itoa(cmp.Or(round, c.sent))))
	}
	e := new(event.Make(line.typ, make([]event.Value, len(line.typ.Attributes))))
	c.bytes += table.Size(e.Slots())
	return e, cmp.Or(c.assign(e, c.defaults[line.typ], c.sent), c.assign(e, line.pairs, cmp.Or(round, c.sent)))
}

func (c *compiler) assign(e *event.Event, pairs []pair, n int) error {
	for _, p := range pairs {
		slot, err := slotOf(e.Type(), p.name)
		if err != nil {
			return err
		}
		if p.rough {
			return errRough
		}
		v, err := c.value(&e.Type().Attributes[slot], p.value, n)
		if err != nil {
			return err
		}
		e.Set(slot, v)
	}
	return nil
}

// decode passes over unknown members, as real input has them, unless one looks like a misspelt attribute.
func (c *compiler) decode(text string) (*event.Event, error) {
	c.bytes += len(text)
	c.decoder.Reset()
	e, err := c.decoder.JSON([]byte(text))
	if err != nil {
		return nil, err
	}
	tally := codec.NewTally()
	c.decoder.MoveCounts(tally)
	for _, name := range slices.Sorted(maps.Keys(tally.Unknown)) {
		if err := misspelt(&e, strings.TrimPrefix(name, e.Type().Name+".")); err != nil {
			return nil, err
		}
	}
	return e.Clone(), nil
}

func misspelt(e *event.Event, name string) error {
	var lacking []string
	for slot, a := range e.Type().Attributes {
		if e.Given(slot).IsAbsent() && (!a.BuiltIn || slot == event.OccurrenceSlot) {
			lacking = append(lacking, a.Name)
		}
	}
	if _, near := spelling.Nearest(name, lacking); !near {
		return nil
	}
	_, err := slotOf(e.Type(), name)
	return err
}

func (c *compiler) setDefaults(s *scanner) error {
	t, err := c.eventType(s)
	if err != nil {
		return err
	}
	pairs, err := s.pairs()
	if err == nil {
		err = c.assign(new(event.Make(t, nil)), pairs, 1)
	}
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(slices.Clone(c.defaults[t]), func(old pair) bool {
		return slices.ContainsFunc(pairs, func(p pair) bool { return p.name == old.name })
	})
	c.defaults[t] = append(kept, pairs...)
	return nil
}
