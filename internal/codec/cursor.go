package codec

import "strings"

// cursor reads the parts of a date. After a part fails, the others give nonsense.
type cursor struct {
	rest   string
	failed bool
}

// number reads as many digits as there are, up to most.
func (c *cursor) number(least, most int) (n int) {
	i := 0
	for ; i < most && i < len(c.rest) && isDigit(c.rest[i]); i++ {
		n = n*10 + int(c.rest[i]-'0')
	}
	c.rest, c.failed = c.rest[i:], c.failed || i < least
	return n
}

// fraction reads decimals of a second as milliseconds.
func (c *cursor) fraction() int {
	length := len(c.rest)
	ms := c.number(1, 3)
	ms *= int(powersOfTen[3-(length-len(c.rest))])
	c.number(0, len(c.rest))
	return ms
}

// oneOf takes the next byte if it is among these, else returns 0.
func (c *cursor) oneOf(bytes string) byte {
	for i := range len(bytes) {
		if c.rest != "" && c.rest[0] == bytes[i] {
			c.rest = c.rest[1:]
			return bytes[i]
		}
	}
	return 0
}

func (c *cursor) expect(b byte) {
	if c.rest == "" || c.rest[0] != b {
		c.failed = true
		return
	}
	c.rest = c.rest[1:]
}

// word takes text in any case, if it comes next.
func (c *cursor) word(text string) bool {
	if len(c.rest) < len(text) || !strings.EqualFold(c.rest[:len(text)], text) {
		return false
	}
	c.rest = c.rest[len(text):]
	return true
}

// zoneOffset reads Z, UTC, GMT, +01, +0100, +01:00 or GMT+1:00, as minutes.
func (c *cursor) zoneOffset() int {
	if c.oneOf("Zz") != 0 {
		return 0
	}
	named := c.word("UTC") || c.word("GMT")
	sign := c.oneOf("+-")
	if sign == 0 {
		c.failed = c.failed || !named
		return 0
	}
	least := 2
	if named {
		least = 1
	}
	hours, minutes := c.number(least, 2), 0
	if c.oneOf(":") != 0 || c.rest != "" && isDigit(c.rest[0]) {
		minutes = c.number(2, 2)
	}
	c.failed = c.failed || hours > 23 || minutes > 59
	if sign == '-' {
		return -hours*60 - minutes
	}
	return hours*60 + minutes
}
