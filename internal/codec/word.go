package codec

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// The functions here look at eight bytes at a time.

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// word returns s[i:i+8], which the caller has found to be there, with the first byte lowest.
func word(s string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
}

// at returns s[i], which the caller has found to be there.
func at(s string, i int) byte { return *(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i)) }

const prefixSize = 24

// prefix is a text of up to prefixSize bytes that can be compared without a call.
type prefix struct{ words, masks [prefixSize / 8]uint64 }

func newPrefix(text string) (p prefix) {
	for i := range min(len(text), prefixSize) {
		p.words[i/8] |= uint64(text[i]) << (i % 8 * 8)
		p.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	return p
}

// isAt needs prefixSize bytes at s[i:].
func (p *prefix) isAt(s string, i int) bool {
	return (word(s, i)^p.words[0])&p.masks[0]|(word(s, i+8)^p.words[1])&p.masks[1]|(word(s, i+16)^p.words[2])&p.masks[2] == 0
}

// skipPlain passes the ASCII characters that stand for themselves in a JSON string.
func skipPlain(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		// A subtraction sets the high bit of the byte that it seeks. Its borrow may mark
		// later bytes too, but only the first mark is used.
		w := word(s, i)
		marks := (w | (w - ' '*eachByte) | ((w ^ '"'*eachByte) - eachByte) | ((w ^ '\\'*eachByte) - eachByte)) & highBits
		if marks != 0 {
			return i + bits.TrailingZeros64(marks)>>3
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] < 0x80 && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// addDigits appends the run of digits at s[i:] to n, which wraps beyond 19 digits.
func addDigits(n uint64, s string, i int) (sum uint64, end int) {
	for ; i+8 <= len(s); i += 8 {
		w := word(s, i) ^ '0'*eachByte
		if others := (w | (w + 0x76*eachByte)) & highBits; others != 0 {
			length := bits.TrailingZeros64(others) >> 3
			return n*powersOfTen[length&7] + eightDigits(w<<(64-8*uint(length))), i + length
		}
		n = n*1e8 + eightDigits(w)
	}
	for ; i < len(s) && isDigit(s[i]); i++ {
		n = n*10 + uint64(s[i]-'0')
	}
	return n, i
}

// fewDigits reads the 1 to 8 digits at s[i:], where there are eight bytes.
func fewDigits(s string, i, length int) uint64 {
	return eightDigits(word(s, i) & (0x0f * eachByte) << (-8 * length & 63))
}

// eightDigits joins digits, one a byte, into pairs, then fours, then one number.
func eightDigits(w uint64) uint64 {
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

func isDigit(c byte) bool { return c-'0' <= 9 }
