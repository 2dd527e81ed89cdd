package expression

import (
	"errors"
	"math"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/portent-cep/portent/internal/event"
)

var (
	errPadLonger = errors.New("the text is already longer than that")
	errPadEmpty  = errors.New("the filling is empty")
	errNotOne    = errors.New("what is replaced and what replaces it must be one character each; see ReplaceAll")
)

var stringEdits = []*function{
	{
		signature: "Concat(x any?...) string", doc: "Joins the arguments as text, as `++` does.",
		example: "Concat('n=', 2.0, null)", gives: "'n=2.0null'", copies: true,
		run: func(in call) (event.Value, error) {
			joined := make([]byte, 0, 128)
			for _, v := range in.args {
				joined = v.AppendText(joined)
			}
			return text(string(joined))
		},
		special: joinAtOnce,
	},
	{
		signature: "SubString(s string?, from integer, [to integer]) string",
		doc:       "The part from `from` up to but not including `to`, as far as `s` has it. Null for a null `s`.",
		example:   "SubString('portent', 4, 99)", gives: "'ent'", copies: true,
		run: func(in call) (event.Value, error) {
			switch {
			case in.isNull(0):
				return null()
			case len(in.args) == 2:
				return text(sliceUnits(in.text(0), in.integer(1), math.MaxInt64))
			}
			return text(sliceUnits(in.text(0), in.integer(1), in.integer(2)))
		},
	},
	{
		signature: "Trim(s string) string", doc: "Takes spaces and control characters off both ends.",
		example: "Trim('  a b ')", gives: "'a b'",
		run: func(in call) (event.Value, error) {
			return text(strings.TrimFunc(in.text(0), func(r rune) bool { return r <= ' ' }))
		},
	},
	{
		signature: "ToUpperCase(s string) string", doc: "`s` in capitals.",
		example: "ToUpperCase('Straße')", gives: "'STRASSE'", copies: true, run: changeCase(strings.ToUpper, cases.Upper),
	},
	{
		signature: "ToLowerCase(s string) string", doc: "`s` in small letters.",
		example: "ToLowerCase('EUR')", gives: "'eur'", copies: true, run: changeCase(strings.ToLower, cases.Lower),
	},
	{
		signature: "Pad(s string, fill string, n integer) string",
		doc:       "Repeats `fill` after `s` up to the length `n`. Fails if `s` is longer or `fill` is empty.",
		example:   "Pad('ab', '.-', 5)", gives: "'ab.-.'", copies: true, run: pad,
	},
	{
		signature: "Replace(s string, a string, b string) string", doc: "Turns each **character** `a` into the character `b`.",
		example: "Replace('1,5', ',', '.')", gives: "'1.5'", copies: true,
		run: func(in call) (event.Value, error) {
			if utf8.RuneCountInString(in.text(1)) != 1 || utf8.RuneCountInString(in.text(2)) != 1 {
				return fail(errNotOne)
			}
			return text(strings.ReplaceAll(in.text(0), in.text(1), in.text(2)))
		},
	},
	{
		signature: "ReplaceAll(s string, pattern string, with string) string",
		doc:       "Replaces each match of a [pattern](#patterns). In `with`, `$1` or `${name}` is a group and `\\$` a dollar sign.",
		example:   `ReplaceAll('12/2031', '(\d+)/(\d+)', '$2_$1')`, gives: "'2031_12'", copies: true,
		run: replaceAll, special: preparePattern,
	},
	{
		signature: "Split(s string, pattern string) strings",
		doc:       "The parts between the matches of a [pattern](#patterns), without the empty ones at the end.",
		example:   "Split('a,,b,', ',')", gives: "['a', '', 'b']", run: split, special: preparePattern,
	},
	{
		signature: "GetNthToken(s string, separators string, i integer) string",
		doc:       "Part `i` of `s`, cut at any of the characters in `separators`. Empty parts do not count. Null if there are too few.",
		example:   "GetNthToken('a, b; c', ',; ', 2)", gives: "'c'",
		run: func(in call) (event.Value, error) {
			skip := in.integer(2)
			for part := range strings.FieldsFuncSeq(in.text(0), func(r rune) bool { return strings.ContainsRune(in.text(1), r) }) {
				if skip == 0 {
					return text(part)
				}
				skip--
			}
			return null()
		},
	},
}

// joinAtOnce makes one call of nested ones, which saves the texts in between.
func joinAtOnce(c *compiler, k *callee, t *term, args []*term) {
	if c.general {
		return
	}
	const most = 64 // keeps the work at load linear
	for _, arg := range args {
		if n := len(arg.pieces); n > 0 && n < most {
			t.pieces = append(t.pieces, arg.pieces...)
		} else {
			t.pieces = append(t.pieces, arg)
		}
	}
	t.eval = c.calling(k, t.pieces)
}

// changeCase follows Unicode's full rules, as Java does, in which a letter may become two.
func changeCase(ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) {
		if isASCII(in.text(0)) {
			return text(ascii(in.text(0)))
		}
		return text(full(language.Und).String(in.text(0)))
	}
}

func pad(in call) (event.Value, error) {
	s, fill, n := in.text(0), in.text(1), in.integer(2)
	have, unit := int64(unitCount(s)), int64(unitCount(fill))
	switch {
	case n < have:
		return fail(errPadLonger)
	case unit == 0:
		return fail(errPadEmpty)
	case n > maxMemory:
		return fail(errMemory)
	}
	repeats := int((n - have) / unit)
	if err := in.env.spend(repeats * len(fill)); err != nil {
		return fail(err)
	}
	return text(s + strings.Repeat(fill, repeats) + sliceUnits(fill, 0, (n-have)%unit))
}
