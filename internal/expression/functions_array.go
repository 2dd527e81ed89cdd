package expression

import (
	"cmp"
	"errors"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

var errIndex = errors.New("the index is outside the array")

var arrayFunctions = []*function{
	{
		signature: "ArraySize(a array) integer", doc: "The number of elements, or of rows.",
		example: "ArraySize({'a', 'b'})", gives: "2",
		run:     func(in call) (event.Value, error) { return integer(len(in.array(0))) },
		special: sizeOfGroup,
	},
	{
		signature: "ArrayGet(a array, i integer) any", doc: "Element or row `i`. Fails if there is none.",
		example: "ArrayGet({'a', 'b'}, 1)", gives: "'b'",
		run: func(in call) (event.Value, error) {
			if uint64(in.integer(1)) >= uint64(len(in.array(0))) {
				return fail(errIndex)
			}
			return in.array(0)[in.integer(1)], nil
		},
		special: elementOfGroup,
	},
	{
		signature: "ArraySum(a array) any", doc: "The sum: an integer if every element is one, and 0 if there are none.",
		example: "ArraySum({1, null, 2})", gives: "3.0", run: sum,
	},
	{
		signature: "ArrayMinValue(a array) any", doc: "The smallest number or date, or null if there is none.",
		example: "ArrayMinValue({3, 1, 2})", gives: "1.0", run: extremeElement(less),
	},
	{
		signature: "ArrayMaxValue(a array) any", doc: "The largest number or date, or null if there is none.",
		example: "ArrayMaxValue({3, 1, 2})", gives: "3.0", run: extremeElement(greater),
	},
	{
		signature: "ArrayStandardDev(a array) double", doc: "The standard deviation of the population. NaN if there are no elements.",
		example: "ArrayStandardDev({4, 8})", gives: "2.0", run: deviation,
	},
	{
		signature: "ArrayContains(a array?, v any?) boolean", doc: "Whether `v` is in `a`. False if either is null.",
		example: "ArrayContains({1, 2}, 2)", gives: "true",
		run:     func(in call) (event.Value, error) { return boolean(contains(in.args[0], in.args[1])) },
		special: hashConstantList(0, 1),
	},
	{
		signature: "In(v any?, a array?) boolean", doc: "`ArrayContains` the other way round.",
		example: "'FR' in {'DE', 'FR'}", gives: "true",
		run:     func(in call) (event.Value, error) { return boolean(contains(in.args[1], in.args[0])) },
		special: hashConstantList(1, 0),
	},
	{
		signature: "ArrayHasGreaterThan(a array?, v any?) boolean", doc: "Whether an element is above `v`. False if either is null.",
		example: "ArrayHasGreaterThan({1, 5}, 4)", gives: "true", run: hasElement(greater),
	},
	{
		signature: "ArrayHasLessThan(a array?, v any?) boolean", doc: "Whether an element is below `v`. False if either is null.",
		example: "ArrayHasLessThan({1, 5}, 1)", gives: "false", run: hasElement(less),
	},
	{
		signature: "ArrayIndexOf(a array, v any) string",
		doc:       "Where `v` first is, **as text**: `'1.0'` for row 1 and column 0, `'-1'` if nowhere.",
		example:   "ArrayIndexOf({'a', 'b'}, 'b')", gives: "'1'",
		run: func(in call) (event.Value, error) {
			return text(cmp.Or(position(in.array(0), memberOf(in.args[1])), "-1"))
		},
	},
	{
		signature: "ArrayAppend(a array...) array", doc: "The arrays, one after another.",
		example: "ArrayAppend({'a'}, {'b', 'a'})", gives: "['a', 'b', 'a']", copies: true,
		run: func(in call) (event.Value, error) {
			var all []event.Value
			for i := range in.args {
				all = append(all, in.array(i)...)
			}
			return array(all)
		},
		special: likeArguments,
	},
	{
		signature: "ArrayIntersection(a array, b array...) array", doc: "`a` without the elements that one of the others lacks.",
		example: "ArrayIntersection({'a', 'b', 'a'}, {'a', 'c'})", gives: "['a', 'a']", copies: true,
		run: intersection, special: likeArguments,
	},
	{
		signature: "ArrayDistinct(a array) array", doc: "`a` without its repeats.",
		example: "ArrayDistinct({'b', 'a', 'b'})", gives: "['b', 'a']", copies: true, run: distinct, special: likeArguments,
	},
	{
		signature: "ArrayCommonest(a array, n integer) array",
		doc:       "The `n` values that occur most often in all the rows of `a`, the commonest first, and equals in the order in which they first occur.",
		example:   "ArrayCommonest({'a', 'b', 'c', 'b'}, 2)", gives: "['b', 'a']", copies: true, run: commonest,
	},
	{
		signature: "ArrayFlatten(a array) array", doc: "The rows of `a`, one after another.",
		example: "ArrayFlatten({{'a'}, {'b', 'c'}})", gives: "['a', 'b', 'c']", copies: true,
		run: func(in call) (event.Value, error) { return array(slices.Collect(leaves(in.array(0)))) },
	},
	{
		signature: "ArrayConvert(a array) array", doc: "`a` itself. SPEEDD's networks use it.",
		example: "ArrayConvert({'a'})", gives: "['a']", run: argument, special: likeArguments,
	},
	{
		signature: "ArrayInit(list string, type string) any",
		doc:       "Reads a list in square brackets. `type` is `'native_T_array'`, with `integer`, `double`, `string`, `boolean` or `date` for T.",
		example:   "ArrayInit('[1, 2]', 'native_integer_array')", gives: "[1, 2]", copies: true, run: readList,
	},
}

// likeArguments gives the result the type that the arguments share.
func likeArguments(_ *compiler, _ *callee, t *term, args []*term) {
	t.typ = args[0].typ
	for _, arg := range args {
		t.typ = either(t.typ, arg.typ)
	}
	if t.typ.dimension == 0 {
		t.typ = anyType
	}
}

// sizeOfGroup counts a group's events without making an array of them.
func sizeOfGroup(c *compiler, _ *callee, t *term, args []*term) {
	if k := args[0].column; k != nil && !c.general {
		t.eval = func(env *Env) (event.Value, error) { return integer(len(env.group(k.index))) }
	}
}

// elementOfGroup reads one of a group's events without making an array of them all.
func elementOfGroup(c *compiler, k *callee, t *term, args []*term) {
	if typ := args[0].typ; typ.dimension == 1 {
		t.typ = valueType{kind: typ.kind}
	}
	if args[0].column == nil || c.general {
		return
	}
	column, index := *args[0].column, args[1].eval
	t.eval = func(env *Env) (event.Value, error) {
		i, err := index(env)
		if err != nil {
			return fail(err)
		}
		if !i.Is(event.Int) {
			if i, err = toInteger(i); err != nil {
				return fail(k.where.fail(err))
			}
		}
		group := env.group(column.index)
		if uint64(i.Int()) >= uint64(len(group)) {
			return fail(k.where.fail(errIndex))
		}
		return column.of(group[i.Int()]), nil
	}
}
