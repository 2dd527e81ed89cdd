package codec

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON's short escapes, and what each stands for.
const (
	escapeLetters = `"\/bfnrt`
	escapedBytes  = "\"\\/\b\f\n\r\t"
)

// unquote returns the text of a valid JSON string.
func (d *Decoder) unquote(quoted string) string {
	text := quoted[1 : len(quoted)-1]
	i := strings.IndexByte(text, '\\')
	if i < 0 {
		return text
	}
	start := len(d.text)
	for ; i >= 0; i = strings.IndexByte(text, '\\') {
		r, size := unescape(text[i:])
		d.text = utf8.AppendRune(append(d.text, text[:i]...), r)
		text = text[i+size:]
	}
	d.text = append(d.text, text...)
	return borrow(d.text[start:])
}

// unescape gives U+FFFD for half a surrogate pair, as encoding/json does.
func unescape(text string) (r rune, size int) {
	if text[1] != 'u' {
		return rune(escapedBytes[strings.IndexByte(escapeLetters, text[1])]), 2
	}
	if r = hexUnit(text[2:]); !utf16.IsSurrogate(r) {
		return r, 6
	}
	if strings.HasPrefix(text[6:], `\u`) {
		if pair := utf16.DecodeRune(r, hexUnit(text[8:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return utf8.RuneError, 6
}

func hexUnit(text string) rune {
	return hexDigit(text[0])<<12 | hexDigit(text[1])<<8 | hexDigit(text[2])<<4 | hexDigit(text[3])
}

// hexDigit returns -1 for any other character.
func hexDigit(c byte) rune {
	switch lower := c | 0x20; {
	case isDigit(c):
		return rune(c - '0')
	case 'a' <= lower && lower <= 'f':
		return rune(lower-'a') + 10
	}
	return -1
}

// compact drops the white space from valid JSON, so that it fits on a line of output.
func (d *Decoder) compact(json string) string {
	start, s := len(d.text), scanner{data: json}
	for i := 0; i < len(json); {
		end := i + 1
		if json[i] == '"' {
			end = s.string(i)
		}
		d.text = append(d.text, json[i:end]...)
		i = s.space(end)
	}
	return borrow(d.text[start:])
}

// appendQuoted appends text as a JSON string, with U+FFFD for bytes that are not UTF-8.
func appendQuoted(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for {
		n := skipPlain(text, 0)
		dst, text = append(dst, text[:n]...), text[n:]
		if text == "" {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRuneInString(text)
		if short := strings.IndexByte(escapedBytes, text[0]); short >= 0 {
			dst = append(dst, '\\', escapeLetters[short])
		} else if r < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		} else {
			dst = utf8.AppendRune(dst, r)
		}
		text = text[size:]
	}
}
