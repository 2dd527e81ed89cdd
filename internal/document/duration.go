package document

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// durationUnits go from the longest to the shortest. A capital M is left out, since it may mean months.
var durationUnits = []struct {
	millis int64
	names  string
}{
	{7 * 24 * 60 * 60 * 1000, "w|weeks?"},
	{24 * 60 * 60 * 1000, "d|days?"},
	{60 * 60 * 1000, "h|hrs?|hours?"},
	{60 * 1000, "m|mins?|minutes?"},
	{1000, "s|secs?|seconds?"},
	{1, "ms|milliseconds?"},
}

// durationPattern has a group for the amount of each unit. The schema uses it too.
var durationPattern = func() (pattern string) {
	for _, unit := range durationUnits {
		pattern += `(?:([0-9]+(?:\.[0-9]+)?)\s*(?:` + unit.names + `)\s*)?`
	}
	return pattern
}()

// maxDurationText keeps the exact arithmetic quick.
const maxDurationText = 200

var durationText = regexp.MustCompile("^" + durationPattern + "$")

// ParseDuration reads whole milliseconds that are written with units, as "90s", "1.5h" or "1 day 12 hours".
func ParseDuration(text string) (millis int64, ok bool) {
	amounts := durationText.FindStringSubmatch(strings.TrimSpace(text))
	if amounts == nil || amounts[0] == "" || len(amounts[0]) > maxDurationText {
		return 0, false
	}
	total := new(big.Rat)
	for i, unit := range durationUnits {
		if amount, given := new(big.Rat).SetString(amounts[i+1]); given {
			total.Add(total, amount.Mul(amount, big.NewRat(unit.millis, 1)))
		}
	}
	return total.Num().Int64(), total.IsInt() && total.Num().IsInt64()
}

// FormatDuration writes milliseconds as "1h30m", in units up to days.
func FormatDuration(millis int64) string {
	if millis == 0 {
		return "0s"
	}
	var text strings.Builder
	for _, unit := range durationUnits[1:] {
		if name, _, _ := strings.Cut(unit.names, "|"); millis >= unit.millis {
			fmt.Fprintf(&text, "%d%s", millis/unit.millis, name)
			millis %= unit.millis
		}
	}
	return text.String()
}

func (n *Node) checkDuration() {
	millis, ok := parseInteger(n.text)
	if !ok {
		millis, ok = ParseDuration(n.text)
	}
	switch f := n.field; {
	case !ok:
		n.mismatch(`a duration such as "90s", "15m", "1h30m" or "7d", or a whole number of milliseconds`)
	case millis < f.Min || millis > f.Max:
		n.mismatch(fmt.Sprintf("a duration from %s to %s", FormatDuration(f.Min), FormatDuration(f.Max)))
	default:
		n.text = strconv.FormatInt(millis, 10)
	}
}
