package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

var (
	errDeepValue = fmt.Errorf("a value is nested more than %d deep, which is the limit", maxNesting)
	errNoValue   = errors.New("the result is not a value that an event can hold")
)

// converter makes the Go values that expr's VM works on.
type converter struct {
	zone *time.Location
	// attributes are those that the expression reads from a whole group's events.
	attributes []string
}

func (c converter) toGo(v event.Value) any {
	switch v.Kind() {
	case event.Bool:
		return v.Bool()
	case event.Int:
		return int(v.Int())
	case event.Double:
		return v.Double()
	case event.Date:
		return time.UnixMilli(v.Int()).In(c.zone)
	case event.String:
		return v.Str()
	case event.Array:
		elements := make([]any, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = c.toGo(element)
		}
		return elements
	case event.Record:
		return c.record(v.Record())
	case event.Object:
		var object any
		decoder := json.NewDecoder(strings.NewReader(v.Str()))
		decoder.UseNumber()
		_ = decoder.Decode(&object) // an Object is valid JSON
		return withNumbers(object)
	}
	return nil
}

func (c converter) record(e *event.Event) map[string]any {
	names := c.attributes
	if slices.Contains(names, AnyAttribute) {
		names = e.Type().Names()
	}
	object := make(map[string]any, len(names))
	for _, name := range names {
		object[name] = c.toGo(attributeNamed(e, name))
	}
	return object
}

// withNumbers reads decoded numbers as integers where it can, so that long ids keep their digits.
func withNumbers(decoded any) any {
	switch v := decoded.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return int(n)
		}
		x, _ := v.Float64() // infinite if it is too large
		return x
	case []any:
		for i := range v {
			v[i] = withNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withNumbers(v[key])
		}
	}
	return decoded
}

// fromGo converts a result of the VM. A duration becomes milliseconds, and a map an Object.
func fromGo(env *Env, result any, depth int) (event.Value, error) {
	switch v := result.(type) {
	case nil:
		return null()
	case bool:
		return boolean(v)
	case string:
		return text(v)
	case time.Time:
		if v.Year() < -1 || v.Year() > 10000 {
			return fail(errDateRange)
		}
		return dateResult(v.UnixMilli())
	case time.Duration:
		return integer(v.Milliseconds())
	}
	switch v := reflect.ValueOf(result); {
	case v.CanInt():
		return integer(v.Int())
	case v.Kind() == reflect.Uint8:
		return integer(int64(v.Uint()))
	case v.CanFloat():
		return double(v.Float())
	case depth == maxNesting:
		return fail(errDeepValue)
	case v.Kind() == reflect.Slice:
		return arrayFromGo(env, v, depth)
	case v.Kind() == reflect.Map:
		return objectFromGo(env, v, depth)
	}
	return fail(errNoValue)
}

func arrayFromGo(env *Env, list reflect.Value, depth int) (_ event.Value, err error) {
	if err := env.spend(valueSize * list.Len()); err != nil {
		return fail(err)
	}
	elements := make([]event.Value, list.Len())
	for i := range elements {
		if elements[i], err = fromGo(env, list.Index(i).Interface(), depth+1); err != nil {
			return fail(err)
		}
	}
	return array(elements)
}

func objectFromGo(env *Env, object reflect.Value, depth int) (event.Value, error) {
	members := map[string]any{}
	for _, p := range sortedPairs(object) {
		v, err := fromGo(env, p.value, depth+1)
		if err != nil {
			return fail(err)
		}
		members[fmt.Sprint(p.key)] = converter{zone: time.UTC}.toGo(v)
	}
	encoded, err := json.Marshal(members)
	if err != nil {
		return fail(errNoValue)
	}
	return event.ObjectValue(string(encoded)), env.spend(len(encoded))
}

// payFor spends the size of a value of the VM as toJSON would write it, indented.
func payFor(env *Env, value any, depth int) error {
	if depth > maxNesting {
		return errDeepValue
	}
	err := env.spend(valueSize + 2*depth)
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return cmp.Or(err, env.spend(v.Len()))
	case reflect.Slice:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = payFor(env, v.Index(i).Interface(), depth+1)
		}
	case reflect.Map:
		for members := v.MapRange(); err == nil && members.Next(); {
			if err = payFor(env, members.Key().Interface(), depth+1); err == nil {
				err = payFor(env, members.Value().Interface(), depth+1)
			}
		}
	}
	return err
}
