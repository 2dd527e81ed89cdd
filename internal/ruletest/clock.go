package ruletest

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
)

// clock is a case's time at some line, in the network's zone.
type clock struct {
	now  int64
	zone *time.Location
	// running is set once anything has happened. Until then a line may name any time.
	running bool
}

// newClock starts on a Monday, far from any change of summer time.
func newClock(zone *time.Location) clock {
	return clock{now: time.Date(2026, time.January, 5, 0, 0, 0, 0, zone).UnixMilli(), zone: zone}
}

var (
	timeOfDay = regexp.MustCompile(`^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,3}))?)?$`)
	dayAlone  = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
)

// onThisDay reads a time of day.
func (k clock) onThisDay(text string) (at int64, ok bool) { return k.daysAgo(text, 0) }

func (k clock) daysAgo(text string, days int) (at int64, ok bool) {
	parts := timeOfDay.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	parts[4] = (parts[4] + "000")[:3]
	var n [5]int
	for i := 1; i < len(n); i++ {
		n[i], _ = strconv.Atoi(parts[i])
	}
	year, month, day := time.UnixMilli(k.now).In(k.zone).Date()
	return time.Date(year, month, day-days, n[1], n[2], n[3], 0, k.zone).UnixMilli() + int64(n[4]), true
}

// format gives only the time of day, where onThisDay would read that back.
func (k clock) format(at int64) string {
	t := time.UnixMilli(at).In(k.zone)
	short := t.Format("15:04:05.999")
	if back, _ := k.onThisDay(short); back == at {
		return short
	}
	return t.Format("2006-01-02T15:04:05.999Z07:00")
}

// atTime reports whether the next word is meant as a time.
func (s *scanner) atTime() bool {
	return !s.done() && strings.IndexByte("+-0123456789", s.rest[0]) >= 0
}

// time takes a time of day, a date, or a distance from the clock.
func (c *compiler) time(s *scanner) (int64, error) {
	word := s.word()
	if at, ok := c.clock.onThisDay(word); ok {
		return at, nil
	}
	if millis, ok := document.ParseDuration(strings.TrimLeft(word, "+-")); ok {
		switch word[0] {
		case '+':
			return c.clock.after(millis)
		case '-':
			return c.clock.after(-millis)
		}
		return 0, fmt.Errorf(`write "+%s" before an event that comes so much later, or "wait %[1]s"`, word)
	}
	if dayAlone.MatchString(word) && s.atTime() {
		word += "T" + s.word()
	}
	if len(word) >= len(time.DateOnly) && dayAlone.MatchString(word[:len(time.DateOnly)]) {
		v, err := c.value(&event.Attribute{Name: "the time", Kind: event.Date}, literal{form: quoted, text: word}, 0)
		return v.Int(), err
	}
	return 0, fmt.Errorf(`%s is not a time; write 09:30, 09:30:15, +40s or 2026-03-01T09:30:00Z`, document.Quote(word))
}

func (k clock) after(millis int64) (int64, error) {
	if millis > event.MaxDate-k.now || millis < event.MinDate-k.now {
		return 0, errors.New("the time would lie outside the years 0 to 9999")
	}
	return k.now + millis, nil
}

// moveTo lets the clock go back only before anything has happened.
func (k *clock) moveTo(at int64) error {
	if k.running && at < k.now {
		return fmt.Errorf(`%s is before the clock, which is at %s; give a later date, or put "late" before an event that comes out of order`,
			k.format(at), k.format(k.now))
	}
	k.now, k.running = at, true
	return nil
}

func duration(text string) (int64, error) {
	millis, ok := document.ParseDuration(text)
	if !ok {
		return 0, fmt.Errorf("%s is not a duration such as 500ms, 90s, 15m, 1h30m or 7d", document.Quote(text))
	}
	return millis, nil
}
