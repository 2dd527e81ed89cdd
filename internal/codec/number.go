package codec

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// exactPowers are the powers of ten that a float64 holds exactly.
var exactPowers = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

var (
	errNotNumber = errors.New("is not a number")
	errGrouped   = errors.New("is not a plain number; write it as 1234.5, with a decimal point and no thousands separator")
	errFraction  = errors.New("is not a whole number")
	errBigInt    = errors.New("does not fit a 64-bit integer")
	errBigDouble = errors.New("is too large for a Double")
)

// decimal is mantissa × 10^exponent.
type decimal struct {
	mantissa uint64
	exponent int
	negative bool
	// rounded is set if the mantissa had no room for some digit other than 0.
	rounded bool
}

// parseDecimal takes what JSON does, and also "+1", "007", ".5" and "5.".
func parseDecimal(text string) (d decimal, ok bool) {
	d.negative, text = cutSign(text)
	i, afterPoint := 0, false
	for ; i < len(text); i++ {
		if c := text[i]; isDigit(c) {
			d.push(c-'0', afterPoint)
			ok = true
		} else if c == '.' && !afterPoint {
			afterPoint = true
		} else {
			break
		}
	}
	if i == len(text) {
		return d, ok
	}
	exponent, valid := parseExponent(text[i:])
	d.exponent += exponent
	return d, ok && valid
}

func (d *decimal) push(digit byte, afterPoint bool) {
	if d.mantissa < 1e18 {
		d.mantissa = d.mantissa*10 + uint64(digit)
	} else {
		d.exponent++
		d.rounded = d.rounded || digit != 0
	}
	if afterPoint {
		d.exponent--
	}
}

func cutSign(text string) (negative bool, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

// parseExponent stops counting where no record has the digits to make up for it.
func parseExponent(text string) (exponent int, ok bool) {
	negative, digits := cutSign(text[1:])
	for i := range len(digits) {
		if !isDigit(digits[i]) {
			return 0, false
		}
		exponent = min(exponent*10+int(digits[i]-'0'), 10*MaxRecord)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, text[0]|0x20 == 'e' && digits != ""
}

// parseInt takes any spelling of a whole number, such as 12.0 or 1.2e1, and never rounds.
func parseInt(text string) (int64, error) {
	if n, end := addDigits(0, text, 0); end == len(text) && 0 < end && end <= 18 {
		return int64(n), nil
	}
	d, ok := parseDecimal(text)
	if !ok {
		return 0, whyNotNumber(text)
	}
	n := d.mantissa
	for ; n != 0 && d.exponent < 0 && n%10 == 0; d.exponent++ {
		n /= 10
	}
	for ; n != 0 && d.exponent > 0 && n < 1e18; d.exponent-- {
		n *= 10
	}
	switch {
	case n == 0:
		return 0, nil
	case d.exponent > 0:
		return 0, errBigInt
	case d.exponent < 0 || d.rounded:
		return 0, errFraction
	case d.negative && n <= -math.MinInt64:
		return int64(-n), nil
	case n <= math.MaxInt64:
		return int64(n), nil
	}
	return 0, errBigInt
}

func parseDouble(text string) (float64, error) {
	d, ok := parseDecimal(text)
	if !ok {
		return parseNonFinite(text)
	}
	if d.mantissa >= 1<<53 || d.exponent > 0 || -d.exponent >= len(exactPowers) {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return 0, errBigDouble
		}
		return x, nil
	}
	x := float64(d.mantissa) / exactPowers[-d.exponent]
	if d.negative {
		x = -x
	}
	return x, nil
}

// parseNonFinite reads the names that the Encoder writes.
func parseNonFinite(text string) (float64, error) {
	switch text {
	case "NaN":
		return math.NaN(), nil
	case "Infinity", "+Infinity":
		return math.Inf(1), nil
	case "-Infinity":
		return math.Inf(-1), nil
	}
	return 0, whyNotNumber(text)
}

func whyNotNumber(text string) error {
	_, text = cutSign(text)
	if text != "" && isDigit(text[0]) && strings.Trim(text, "0123456789.,' \u00a0\u202f") == "" {
		return errGrouped
	}
	return errNotNumber
}

// looksGrouped reports whether the mark in text may separate thousands, as in 1,234.
func looksGrouped(text, mark string) bool {
	_, text = cutSign(text)
	before, after, _ := strings.Cut(text, mark)
	_, end := addDigits(0, after, 0)
	return len(after) == 3 && end == 3 && 1 <= len(before) && len(before) <= 3 && before[0] != '0'
}
