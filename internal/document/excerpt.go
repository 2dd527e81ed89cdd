package document

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// An excerpt shows at most so many characters, and so many of them before the spot.
const (
	excerptLength = 110
	excerptLead   = 50
)

// excerpt returns the text around a spot, and carets that line up under the spot.
func (d *Document) excerpt(spot span) (source, carets string) {
	shown, cutBefore, cutAfter := d.around(spot.from)
	var line, under strings.Builder
	if cutBefore {
		line.WriteString("…")
		under.WriteString(" ")
	}
	secrets := d.concealedIn(shown)
	for i, r := range d.text[shown.from:shown.to] {
		at := shown.from + i
		r = harmless(r)
		for _, secret := range secrets {
			if secret.from <= at && at < secret.to && r != '"' {
				r = '*'
			}
		}
		line.WriteRune(r)
		if at < spot.from {
			under.WriteString(strings.Repeat(" ", cells(r)))
		} else if at < spot.to {
			under.WriteString(strings.Repeat("^", cells(r)))
		}
	}
	if cutAfter {
		line.WriteString("…")
	}
	if !strings.HasSuffix(under.String(), "^") {
		under.WriteString("^")
	}
	return strings.TrimRight(line.String(), " "), under.String()
}

// around returns the part of a line to show, without its indentation.
func (d *Document) around(at int) (shown span, cutBefore, cutAfter bool) {
	from, lead := d.back(at, excerptLength)
	from = at - len(strings.TrimLeft(d.text[from:at], " \t"))
	cutBefore = lead == excerptLength
	to, cutAfter := d.forth(from, excerptLength)
	if cutBefore || cutAfter && utf8.RuneCountInString(d.text[from:at]) > excerptLead {
		from, _ = d.back(at, excerptLead)
		to, cutAfter = d.forth(from, excerptLength)
		cutBefore = true
	}
	return span{from, to}, cutBefore, cutAfter
}

// back steps over at most n characters towards the start of the line.
func (d *Document) back(at, n int) (to, steps int) {
	for ; steps < n && at > 0 && d.text[at-1] != '\n'; steps++ {
		_, size := utf8.DecodeLastRuneInString(d.text[:at])
		at -= size
	}
	return at, steps
}

// forth steps over at most n characters, and reports whether the line goes on.
func (d *Document) forth(at, n int) (to int, more bool) {
	for ; at < len(d.text) && d.text[at] != '\n'; n-- {
		if n == 0 {
			return at, true
		}
		_, size := utf8.DecodeRuneInString(d.text[at:])
		at += size
	}
	return at, false
}

// secretReach is how many bytes before an excerpt a secret that reaches into it may start.
const secretReach = 8 << 10

func (d *Document) concealedIn(shown span) []span {
	var secrets []span
	for _, secret := range d.concealed {
		if secret.from < shown.to && shown.from < secret.to {
			secrets = append(secrets, secret)
		}
	}
	if d.secret != nil {
		from := max(0, shown.from-secretReach)
		for _, at := range d.secret.FindAllStringSubmatchIndex(d.text[from:shown.to], -1) {
			secrets = append(secrets, span{from + at[2], from + at[3]})
		}
	}
	return secrets
}

// harmless replaces the characters that would steer a terminal or reorder a line.
func harmless(r rune) rune {
	switch {
	case r == '\t' || r == '\r' || r == '\n':
		return ' '
	case !unicode.IsGraphic(r):
		return unicode.ReplacementChar
	}
	return r
}

// cells returns how wide a terminal draws r.
func cells(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
