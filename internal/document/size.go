package document

import (
	"math"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// ParseSize reads bytes that are written with a unit, as "512MB" or "2 GiB", or are 0.
func ParseSize(text string) (bytes int64, ok bool) {
	size, err := humanize.ParseBytes(text)
	// The parser drops commas, and would read 1,5GB as 15GB. Whoever writes 10 does not mean bytes.
	if err != nil || size > math.MaxInt64 || strings.Contains(text, ",") || text != "0" && !strings.ContainsFunc(text, unicode.IsLetter) {
		return 0, false
	}
	return int64(size), true
}
