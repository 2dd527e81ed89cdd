package expression

import (
	"errors"
	"strings"

	"github.com/portent-cep/portent/internal/event"
)

var (
	errListType = errors.New("the type is not 'native_T_array' with integer, double, string, boolean or date for T")
	errList     = errors.New("the text is not a list such as [1, 2] or [[1], [2, 3]]")
)

// readList is ArrayInit.
func readList(in call) (event.Value, error) {
	r := listReader{rest: in.text(0), env: in.env}
	switch strings.ToLower(in.text(1)) {
	case "native_integer_array":
		r.convert = toInteger
	case "native_double_array":
		r.convert = toDouble
	case "native_string_array":
		r.convert = toText
	case "native_boolean_array":
		r.convert = toBoolean
	case "native_date_array":
		r.convert = func(v event.Value) (event.Value, error) {
			v, err := toDate(v, in.zone)
			if err != nil {
				return fail(err)
			}
			return dateResult(v.Int())
		}
	default:
		return fail(errListType)
	}
	if !r.accept("[") {
		return fail(errList)
	}
	list, err := r.list(true)
	if err == nil && !isBlank(r.rest) {
		return fail(errList)
	}
	return list, err
}

type listReader struct {
	rest    string
	env     *Env
	convert func(event.Value) (event.Value, error)
}

func (r *listReader) accept(sign string) (found bool) {
	r.rest, found = strings.CutPrefix(strings.TrimSpace(r.rest), sign)
	return found
}

// list reads what follows a [.
func (r *listReader) list(outer bool) (event.Value, error) {
	var elements []event.Value
	for !r.accept("]") {
		if len(elements) > 0 && !r.accept(",") {
			return fail(errList)
		}
		v, err := r.element(outer)
		if err != nil {
			return fail(err)
		}
		elements = append(elements, v)
	}
	return array(elements)
}

func (r *listReader) element(outer bool) (event.Value, error) {
	if err := r.env.spend(valueSize); err != nil {
		return fail(err)
	}
	if outer && r.accept("[") {
		return r.list(false)
	}
	for _, mark := range []string{"'", `"`} {
		if r.accept(mark) {
			word, rest, closed := strings.Cut(r.rest, mark)
			if r.rest = rest; !closed {
				return fail(errList)
			}
			return r.convert(event.StringValue(word))
		}
	}
	end := strings.IndexAny(r.rest, ",[]")
	if end < 0 {
		return fail(errList)
	}
	word := strings.TrimSpace(r.rest[:end])
	r.rest = r.rest[end:]
	return r.convert(event.StringValue(word))
}
