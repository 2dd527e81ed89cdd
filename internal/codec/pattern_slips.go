package codec

import (
	"fmt"
	"strings"
)

const hourLetters = "HkKh"

// fieldLetters has the letters that set each field of a date.
var fieldLetters = []struct{ field, letters string }{
	{"year", "y"}, {"month", "ML"}, {"day", "dD"}, {"hour", hourLetters}, {"minute", "m"}, {"second", "s"}, {"millisecond", "S"},
}

// CompileInputPattern is CompilePattern, but refuses the slips that would read a wrong
// date without failing.
func CompileInputPattern(source string) (*Pattern, error) {
	p, err := CompilePattern(source)
	if err != nil {
		return nil, err
	}
	if slip := p.slip(); slip != "" {
		return nil, fmt.Errorf("the date format %s has %s", p, slip)
	}
	return p, nil
}

func (p *Pattern) slip() string {
	has := func(letters string) bool { return p.count(letters) > 0 }
	switch {
	case p.hasMonthAfterHour():
		return "M, the month, after the hour; write m for minutes"
	case !has("MLD") && has("yd") && p.count("m") > p.count(hourLetters):
		return "m, the minute, and no month; write M for the month"
	case has("D") && has("ML"):
		return "D, the day of the year, with a month; write d for the day of the month"
	case has("hK") && !has("a"):
		return "an hour of a 12-hour clock without a for AM or PM; write H for hours from 0 to 23"
	case has("S") && has("m") && !has("s"):
		return "S, the millisecond, and no second; write s for seconds"
	}
	for _, f := range fieldLetters {
		if p.count(f.letters) > 1 {
			return "the " + f.field + " twice"
		}
	}
	return ""
}

// count is the number of fields that have one of the letters.
func (p *Pattern) count(letters string) (n int) {
	for _, part := range p.parts {
		if strings.IndexByte(letters, part.letter) >= 0 {
			n++
		}
	}
	return n
}

func (p *Pattern) hasMonthAfterHour() bool {
	afterHour := false
	for _, part := range p.parts {
		if afterHour && part.letter == 'M' && part.numeric() {
			return true
		}
		if part.literal != ":" && part.literal != "." {
			afterHour = strings.IndexByte(hourLetters, part.letter) >= 0
		}
	}
	return false
}
