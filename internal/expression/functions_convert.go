package expression

import (
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/event"
)

var conversions = []*function{
	{
		signature: "IsNull(x any?) boolean", doc: "Whether `x` is null. If `x` fails, so does this.",
		example: "IsNull(0)", gives: "false",
		run: func(in call) (event.Value, error) { return boolean(in.isNull(0)) },
	},
	{
		signature: "ToInteger(x integer) integer", doc: "A number or numeric text, without its fraction.",
		example: "ToInteger('-3.9')", gives: "-3", run: argument,
	},
	{
		signature: "ToDouble(x double) double", doc: "A number or numeric text as a double.",
		example: "ToDouble(3)", gives: "3.0", run: argument,
	},
	{
		signature: "StringToInt(s string) integer", doc: "Reads digits with an optional sign, and nothing else.",
		example: "StringToInt('+007')", gives: "7",
		run: func(in call) (event.Value, error) {
			n, err := strconv.ParseInt(in.text(0), 10, 64)
			if err != nil {
				return fail(mismatch{event.String, "an integer"})
			}
			return integer(n)
		},
	},
	{
		signature: "StringToDouble(s string) double", doc: "Reads a number, which may have spaces around it.",
		example: "StringToDouble(' 1e3 ')", gives: "1000.0",
		run: func(in call) (event.Value, error) { return toDouble(in.args[0]) },
	},
	{
		signature: "StringToBoolean(s string?) boolean", doc: "True for `true` in any case. False for all else, null included.",
		example: "StringToBoolean('yes')", gives: "false",
		run: func(in call) (event.Value, error) {
			return boolean(!in.isNull(0) && strings.EqualFold(in.text(0), "true"))
		},
	},
	{
		signature: "Integer(x any) integer", doc: "`ToInteger`, and 1 or 0 for a boolean.",
		example: "Integer(true)", gives: "1", run: cast(toInteger),
	},
	{
		signature: "Double(x any) double", doc: "`ToDouble`, and 1.0 or 0.0 for a boolean.",
		example: "Double('2')", gives: "2.0", run: cast(toDouble),
	},
	{
		signature: "Number(x any) number", doc: "`x` as arithmetic reads it, and 1 or 0 for a boolean.",
		example: "Number('2')", gives: "2.0", run: cast(toNumber),
	},
	{
		signature: "String(x string) string", doc: "`x` as text.",
		example: "String(1e7)", gives: "'1.0E7'", run: argument,
	},
	{
		signature: "Boolean(x any) boolean", doc: "True for a number other than 0, and for the text `true` in any case.",
		example: "Boolean(2)", gives: "true", run: cast(toBoolean),
	},
	{
		signature: "Date(x date) date", doc: "`x` as a date.",
		example: "Date('2021-08-15T08:30:00+02:00')", gives: "15/08/2021-06:30:00", run: dateArgument,
	},
}

// argument serves a function whose signature does all the work.
func argument(in call) (event.Value, error) { return in.args[0], nil }

func dateArgument(in call) (event.Value, error) { return dateResult(in.integer(0)) }

func cast(convert func(event.Value) (event.Value, error)) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) {
		if in.args[0].Is(event.Bool) {
			return convert(event.IntValue(in.integer(0)))
		}
		return convert(in.args[0])
	}
}

func toBoolean(v event.Value) (event.Value, error) {
	n, err := toDouble(v)
	switch {
	case err == nil:
		return boolean(n.Double() != 0)
	case v.Kind() == event.String:
		return boolean(strings.EqualFold(v.Str(), "true"))
	}
	return fail(mismatch{v.Kind(), aBoolean})
}
