package expression

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/portent-cep/portent/internal/event"
)

var stringTests = []*function{
	{
		signature: "Length(s string) integer", doc: "The length of `s`.",
		example: "Length('café')", gives: "4",
		run: func(in call) (event.Value, error) { return integer(unitCount(in.text(0))) },
	},
	{
		signature: "IndexOf(s string, t string) integer", doc: "Where `t` first occurs in `s`, or -1.",
		example: "IndexOf('banana', 'na')", gives: "2",
		run: func(in call) (event.Value, error) { return integer(find(in.text(0), in.text(1), 0)) },
	},
	{
		signature: "FindSubString(s string?, t string?, [from integer]) integer",
		doc:       "Where `t` first occurs at or after `from`. -1 if it does not, or if either is null.",
		example:   "FindSubString('banana', 'na', 3)", gives: "4",
		run: func(in call) (event.Value, error) {
			switch {
			case in.isNull(0) || in.isNull(1):
				return integer(-1)
			case len(in.args) == 2:
				return integer(find(in.text(0), in.text(1), 0))
			}
			return integer(find(in.text(0), in.text(1), in.integer(2)))
		},
	},
	{
		signature: "StartsWith(s string, t string) boolean", doc: "Whether `s` begins with `t`.",
		example: "StartsWith('4929 1234', '49')", gives: "true",
		run: func(in call) (event.Value, error) { return boolean(strings.HasPrefix(in.text(0), in.text(1))) },
	},
	{
		signature: "EndsWith(s string, t string) boolean", doc: "Whether `s` ends with `t`.",
		example: "EndsWith('a.example', '.org')", gives: "false",
		run: func(in call) (event.Value, error) { return boolean(strings.HasSuffix(in.text(0), in.text(1))) },
	},
	{
		signature: "EqualsIgnoreCase(s string, t string?) boolean", doc: "Equality in any case. False if `t` is null.",
		example: "EqualsIgnoreCase('OnRamp', 'onramp')", gives: "true",
		run: func(in call) (event.Value, error) {
			return boolean(!in.isNull(1) && equalInAnyCase(in.text(0), in.text(1)))
		},
	},
	{
		signature: "EqualsShort(s string, t string) boolean", doc: "Whether one is the beginning of the other.",
		example: "EqualsShort('DE', 'DE-BY')", gives: "true",
		run: func(in call) (event.Value, error) {
			return boolean(firstDifference(in.text(0), in.text(1), false) == 0)
		},
	},
	{
		signature: "EqualsShortIgnoreCase(s string, t string) boolean", doc: "`EqualsShort` in any case.",
		example: "EqualsShortIgnoreCase('de-by', 'DE')", gives: "true",
		run: func(in call) (event.Value, error) { return boolean(firstDifference(in.text(0), in.text(1), true) == 0) },
	},
	{
		signature: "CompareTo(s string, t string) integer",
		doc:       "Subtracts the first characters that differ, or if there are none, the lengths. Negative if `s` sorts first.",
		example:   "CompareTo('ab', 'ad')", gives: "-2", run: subtracting(difference, false),
	},
	{
		signature: "CompareToIgnoreCase(s string, t string) integer", doc: "`CompareTo` in lower case.",
		example: "CompareToIgnoreCase('ABC', 'a')", gives: "2", run: subtracting(difference, true),
	},
	{
		signature: "CompareToShort(s string, t string) integer", doc: "`CompareTo` over the length of the shorter.",
		example: "CompareToShort('abc', 'a')", gives: "0", run: subtracting(firstDifference, false),
	},
	{
		signature: "CompareToShortIgnoreCase(s string, t string) integer", doc: "`CompareToShort` in lower case.",
		example: "CompareToShortIgnoreCase('Bc', 'a')", gives: "1", run: subtracting(firstDifference, true),
	},
	{
		signature: "IsDigits(s string) boolean", alias: "IsDigit", doc: "Whether `s` has nothing but digits. True for `''`.",
		example: "IsDigits('-1')", gives: "false",
		run: func(in call) (event.Value, error) {
			return boolean(strings.TrimLeftFunc(in.text(0), unicode.IsDigit) == "")
		},
	},
	{
		signature: "IsAlpha(s string) boolean", doc: "Whether `s` has **no digit**; it need not have letters.",
		example: "IsAlpha('a-b!')", gives: "true",
		run: func(in call) (event.Value, error) { return boolean(!strings.ContainsFunc(in.text(0), unicode.IsDigit)) },
	},
	{
		signature: "NumberOfDigits(s string) integer", doc: "How many digits `s` has.",
		example: "NumberOfDigits('A1 2BC')", gives: "2",
		run: func(in call) (event.Value, error) {
			var n int
			for _, r := range in.text(0) {
				if unicode.IsDigit(r) {
					n++
				}
			}
			return integer(n)
		},
	},
}

// equalInAnyCase differs from strings.EqualFold only outside ASCII, as with the Turkish i.
func equalInAnyCase(s, t string) bool {
	if isASCII(s) && isASCII(t) {
		return len(s) == len(t) && strings.EqualFold(s, t)
	}
	return difference(s, t, true) == 0
}

func subtracting(subtract func(s, t string, ignoreCase bool) int, ignoreCase bool) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) { return integer(subtract(in.text(0), in.text(1), ignoreCase)) }
}

// find returns the position, in code units, of the first t in s at or after from.
func find(s, t string, from int64) int {
	skipped, rest := 0, ""
	for i, r := range s {
		if int64(skipped) >= from {
			rest = s[i:]
			break
		}
		skipped += utf16.RuneLen(r)
	}
	before, _, found := strings.Cut(rest, t)
	if !found {
		return -1
	}
	return skipped + unitCount(before)
}
