package expression

import (
	"errors"
	"strconv"

	"github.com/portent-cep/portent/internal/event"
)

var errShift = errors.New("a shift is by 0 to 63 bits")

var bitFunctions = []*function{
	{
		signature: "BitAnd(a integer, b integer) integer", doc: "The bits that both have.",
		example: "BitAnd(12, 10)", gives: "8",
		run: func(in call) (event.Value, error) { return integer(in.integer(0) & in.integer(1)) },
	},
	{
		signature: "BitOr(a integer, b integer) integer", doc: "The bits that either has.",
		example: "BitOr(12, 10)", gives: "14",
		run: func(in call) (event.Value, error) { return integer(in.integer(0) | in.integer(1)) },
	},
	{
		signature: "BitXor(a integer, b integer) integer", doc: "The bits that only one has.",
		example: "BitXor(12, 10)", gives: "6",
		run: func(in call) (event.Value, error) { return integer(in.integer(0) ^ in.integer(1)) },
	},
	{
		signature: "ShiftLeft(x integer, n integer) integer", doc: "Moves the 64 bits of `x` up by 0 to 63. Those that pass the top are lost.",
		example: "ShiftLeft(3, 4)", gives: "48",
		run: shifting(func(x uint64, n int64) uint64 { return x << n }),
	},
	{
		signature: "ShiftRight(x integer, n integer) integer", doc: "Moves them down, and fills in zeros whatever the sign.",
		example: "ShiftRight(-1, 60)", gives: "15",
		run: shifting(func(x uint64, n int64) uint64 { return x >> n }),
	},
	{
		signature: "Unsigned(x integer) string", doc: "The 64 bits of `x` as a decimal number without a sign.",
		example: "Unsigned(-1)", gives: "'18446744073709551615'",
		run: func(in call) (event.Value, error) {
			return event.StringValue(strconv.FormatUint(uint64(in.integer(0)), 10)), nil
		},
	},
}

func shifting(shift func(x uint64, n int64) uint64) func(call) (event.Value, error) {
	return func(in call) (event.Value, error) {
		if n := in.integer(1); n < 0 || n > 63 {
			return fail(errShift)
		}
		return integer(int64(shift(uint64(in.integer(0)), in.integer(1))))
	}
}
