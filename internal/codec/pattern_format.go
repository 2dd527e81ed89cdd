package codec

import (
	"strconv"
	"time"
)

// Append writes a time, in its own zone, as Java's SimpleDateFormat does in English.
func (p *Pattern) Append(dst []byte, t time.Time) []byte {
	for i := range p.parts {
		if part := &p.parts[i]; part.numeric() {
			dst = appendPadded(dst, part.numberOf(t), part.count)
		} else {
			dst = append(dst, part.textOf(t)...)
		}
	}
	return dst
}

func appendPadded(dst []byte, n, width int) []byte {
	digits := strconv.Itoa(n)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func (p *part) numberOf(t time.Time) int {
	switch p.letter {
	case 'y':
		if p.count == 2 {
			return t.Year() % 100
		}
		return t.Year()
	case 'M', 'L':
		return int(t.Month())
	case 'd':
		return t.Day()
	case 'D':
		return t.YearDay()
	case 'u':
		return (int(t.Weekday())+6)%7 + 1
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	}
	return t.Nanosecond() / int(time.Millisecond)
}

func (p *part) textOf(t time.Time) string {
	name := func(full string) string {
		if p.count < 4 {
			return full[:3]
		}
		return full
	}
	switch p.letter {
	case 'M', 'L':
		return name(t.Month().String())
	case 'E':
		return name(t.Weekday().String())
	case 'a':
		return t.Format("PM")
	case 'z':
		return zoneName(t)
	case 'Z':
		return t.Format("-0700")
	case 'X':
		return t.Format([...]string{"Z07", "Z0700", "Z07:00"}[min(p.count, 3)-1])
	}
	return p.literal
}

// zoneName writes an offset unless the name would be read back as the same.
func zoneName(t time.Time) string {
	name, seconds := t.Zone()
	if r := (reading{cursor: cursor{rest: name}}); name != "" && name[0] >= 'A' && r.zone()*60 == seconds && !r.failed && r.rest == "" {
		return name
	}
	return t.Format("GMT-07:00")
}

// AppendQuoted appends text as a JSON string, with U+FFFD for bytes that are not UTF-8.
func AppendQuoted(dst []byte, text string) []byte { return appendQuoted(dst, text) }
