package expression

import (
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Proton is written in Java, so its lengths, positions and order of text are those of
// UTF-16 code units. This file works them out on UTF-8.

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func unitCount(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// sliceUnits returns the units from from up to to, as far as s has them. Half of a
// surrogate pair becomes U+FFFD.
func sliceUnits(s string, from, to int64) string {
	ascii, n := isASCII(s), int64(len(s))
	if !ascii {
		n = int64(unitCount(s))
	}
	from = min(max(from, 0), n)
	to = min(max(to, from), n)
	if ascii {
		return s[from:to]
	}
	return string(utf16.Decode(utf16.Encode([]rune(s))[from:to]))
}

// unitReader yields the code units of a text.
type unitReader struct {
	rest string
	// low is the second half of a pair whose first half has been read.
	low rune
}

func (u *unitReader) done() bool { return u.rest == "" && u.low == 0 }

func (u *unitReader) next() (unit rune) {
	if u.low != 0 {
		unit, u.low = u.low, 0
		return unit
	}
	unit, size := utf8.DecodeRuneInString(u.rest)
	if u.rest = u.rest[size:]; utf16.RuneLen(unit) == 2 {
		unit, u.low = utf16.EncodeRune(unit)
	}
	return unit
}

// firstDifference subtracts the first two units that differ. It is 0 if one text starts the other.
func firstDifference(s, t string, ignoreCase bool) int {
	for a, b := (unitReader{rest: s}), (unitReader{rest: t}); !a.done() && !b.done(); {
		x, y := a.next(), b.next()
		if x != y && ignoreCase {
			x, y = unicode.ToLower(unicode.ToUpper(x)), unicode.ToLower(unicode.ToUpper(y))
		}
		if x != y {
			return int(x - y)
		}
	}
	return 0
}

// difference is firstDifference, or failing that the difference of the lengths.
func difference(s, t string, ignoreCase bool) int {
	if d := firstDifference(s, t, ignoreCase); d != 0 {
		return d
	}
	return unitCount(s) - unitCount(t)
}

// compareUnits is 0 only for the same bytes, even where they are not UTF-8.
func compareUnits(s, t string) int {
	if d := difference(s, t, false); d != 0 || s == t {
		return d
	}
	if s < t {
		return -1
	}
	return 1
}
