package expression

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

// function declares one function: what the compiler checks, what runs, and what the
// manual says.
type function struct {
	// signature reads `Name(a form, [optional form], repeated form...) result`. A form
	// that ends in ? lets null through.
	signature string
	doc       string
	// example is an expression, and gives is its value as the manual shows it.
	example, gives string
	// run gets its arguments in the forms of the signature.
	run func(in call) (event.Value, error)

	// alias is a second name.
	alias string
	// counts narrows the numbers of arguments that the signature allows.
	counts *counts
	// clock is set if the result depends on Env.Now or Env.Tables.
	clock bool
	// copies is set if the result is about as large as the arguments.
	copies bool
	// special does at load whatever else the function needs. It may adjust the call's
	// term, or its callee.
	special func(c *compiler, k *callee, t *term, args []*term)

	// These are taken from the signature.
	name, result string
	params       []param
	required     int
	variadic     bool
}

type counts struct {
	words  string
	allows func(n int) bool
}

type param struct {
	name     string
	form     *form
	nullable bool
}

// form is what an argument is converted to.
type form struct {
	// noun names the form in messages.
	noun string
	// ready is a kind that needs no conversion, and from lists all that may convert.
	ready   event.Kind
	from    []event.Kind
	convert func(event.Value, *time.Location) (event.Value, error)
}

var (
	numeric    = []event.Kind{event.Int, event.Double, event.Date, event.String}
	anything   = append([]event.Kind{event.Bool, event.Array, event.Record, event.Object}, numeric...)
	numberForm = &form{"a number", event.Double, numeric, anywhere(toNumber)}

	forms = map[string]*form{
		"number":  numberForm,
		"double":  {"a number", event.Double, numeric, anywhere(toDouble)},
		"integer": {"a number", event.Int, numeric, anywhere(toInteger)},
		"date":    {"a date", event.Date, numeric, toDate},
		"string":  {"text", event.String, anything, anywhere(toText)},
		"array":   only("an array", event.Array),
		"event":   only("an event", event.Record),
		"any":     only("a value", anything...),
	}

	results = map[string]valueType{
		"boolean": {kind: event.Bool}, "integer": {kind: event.Int}, "double": {kind: event.Double},
		"date": {kind: event.Date}, "string": {kind: event.String}, "number": anyType, "any": anyType,
		"array": {event.Object, 1}, "doubles": {event.Double, 1}, "strings": {event.String, 1},
	}
)

// anywhere adapts a conversion that does not depend on the zone.
func anywhere(convert func(event.Value) (event.Value, error)) func(event.Value, *time.Location) (event.Value, error) {
	return func(v event.Value, _ *time.Location) (event.Value, error) { return convert(v) }
}

// only is a form that converts nothing.
func only(noun string, kinds ...event.Kind) *form {
	return &form{noun, kinds[0], kinds, func(v event.Value, _ *time.Location) (event.Value, error) {
		if !slices.Contains(kinds, v.Kind()) {
			return v, mismatch{v.Kind(), noun}
		}
		return v, nil
	}}
}

// chapter is a group of functions, as the manual lists them.
type chapter struct {
	title     string
	functions []*function
}

var chapters = []chapter{
	{"Numbers", numberFunctions},
	{"Bits", bitFunctions},
	{"Geometry", geometryFunctions},
	{"Testing strings", stringTests},
	{"Making strings", stringEdits},
	{"Conversions", conversions},
	{"Dates", dateFunctions},
	{"Arrays", arrayFunctions},
	{"Tables", tableFunctions},
	{"Participants", participantFunctions},
}

// functions has every function under its names in lower case.
var functions = sync.OnceValue(func() map[string]*function {
	byName := map[string]*function{}
	for _, chapter := range chapters {
		for _, f := range chapter.functions {
			f.readSignature()
			byName[strings.ToLower(f.name)] = f
			if f.alias != "" {
				byName[strings.ToLower(f.alias)] = f
			}
		}
	}
	return byName
})

func findFunction(name string) *function { return functions()[strings.ToLower(name)] }

func functionNames() []string {
	var names []string
	for _, f := range functions() {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *function) readSignature() {
	var list string
	f.name, list, _ = strings.Cut(f.signature, "(")
	list, f.result, _ = strings.Cut(list, ") ")
	list, f.variadic = strings.CutSuffix(list, "...")
	for item := range strings.SplitSeq(list, ", ") {
		name, form, ok := strings.Cut(strings.Trim(item, "[]"), " ")
		if !ok {
			continue
		}
		form, nullable := strings.CutSuffix(form, "?")
		f.params = append(f.params, param{name, forms[form], nullable})
		if item[0] != '[' {
			f.required++
		}
	}
}

func (f *function) param(i int) *param { return &f.params[min(i, len(f.params)-1)] }

func (f *function) takes(n int) bool {
	return n >= f.required && (f.variadic || n <= len(f.params)) && (f.counts == nil || f.counts.allows(n))
}

// usage is the signature without its forms.
func (f *function) usage() string {
	var names []string
	for i, p := range f.params {
		if names = append(names, p.name); i >= f.required {
			names[i] = "[" + p.name + "]"
		}
	}
	if f.variadic {
		names = append(names, "…")
	}
	return f.name + "(" + strings.Join(names, ", ") + ")"
}

func (f *function) arity() string {
	switch {
	case f.counts != nil:
		return f.counts.words
	case f.variadic:
		return fmt.Sprintf("%d or more arguments", f.required)
	case f.required < len(f.params):
		return fmt.Sprintf("%d or %d arguments", f.required, len(f.params))
	case f.required == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", f.required)
}
