package summary

import (
	"math"
	"math/bits"
)

// limbs is an integer in two's complement, lowest word first. Unlike math/big it
// works in place, in memory that holds no pointers.
type limbs []uint64

// add adds or subtracts the number hi:lo, shifted left.
func (l limbs) add(hi, lo uint64, shift int, subtract bool) {
	var carry uint64
	if subtract {
		carry = 1
	}
	flip, by := -carry, uint(shift)%64
	a, b, c := lo<<by, hi<<by|lo>>(64-by), hi>>(64-by)
	for i := uint(shift) / 64; i < uint(len(l)); i++ {
		l[i], carry = bits.Add64(l[i], a^flip, carry)
		a, b, c = b, c, 0
	}
}

// addAll adds a shorter number.
func (l limbs) addAll(other limbs) {
	var carry uint64
	for i := range l {
		word := uint64(int64(other[len(other)-1]) >> 63)
		if i < len(other) {
			word = other[i]
		}
		l[i], carry = bits.Add64(l[i], word, carry)
	}
}

// abs removes the sign, and reports whether there was one.
func (l limbs) abs() (negative bool) {
	if negative = int64(l[len(l)-1]) < 0; negative {
		var borrow uint64
		for i := range l {
			l[i], borrow = bits.Sub64(0, l[i], borrow)
		}
	}
	return negative
}

func (l limbs) multiply(by uint64) {
	var carry uint64
	for i := range l {
		hi, lo := bits.Mul64(l[i], by)
		l[i], carry = bits.Add64(lo, carry, 0)
		carry += hi
	}
}

// subtractSquare takes away the square of a number that has no sign and half the length.
func (l limbs) subtractSquare(root limbs) {
	for i, a := range root {
		if a == 0 {
			continue
		}
		var owed uint64
		for j, b := range root {
			hi, lo := bits.Mul64(a, b)
			lo, carry := bits.Add64(lo, owed, 0)
			l[i+j], owed = bits.Sub64(l[i+j], lo, 0)
			owed += hi + carry
		}
		for k := i + len(root); k < len(l); k++ {
			l[k], owed = bits.Sub64(l[k], owed, 0)
		}
	}
}

// over divides a number without a sign, and rounds once. The quotient is mantissa × 2^exponent.
func (l limbs) over(divisor uint64) (mantissa float64, exponent int) {
	top := len(l) - 1
	for l[top] == 0 {
		if top--; top < 0 {
			return 0, 0
		}
	}
	var second, third, rest uint64
	for _, word := range l[:top] {
		second, third, rest = word, second, rest|third
	}
	// The leading 126 bits, over a divisor of 64, give 62 or 63. The last says whether any bit follows.
	by, divisorBy := uint(bits.LeadingZeros64(l[top])), bits.LeadingZeros64(divisor)
	hi, lo := l[top]<<by|second>>(64-by), second<<by|third>>(64-by)
	quotient, remainder := bits.Div64(hi>>2, hi<<62|lo>>2, divisor<<divisorBy)
	if remainder|lo&3|third<<by|rest != 0 {
		quotient |= 1
	}
	return float64(int64(quotient)), 64*(top-1) - int(by) + 2 + divisorBy
}

// scale is math.Ldexp, and quicker.
func scale(x float64, exponent int) float64 {
	if exponent < -1022 || exponent > 1023 {
		return math.Ldexp(x, exponent)
	}
	return x * math.Float64frombits(uint64(exponent+1023)<<52)
}
