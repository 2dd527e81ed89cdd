package expression

import (
	"fmt"

	"github.com/portent-cep/portent/internal/event"
)

// The limits that docs/expressions.md states.
const (
	maxLength  = 64 << 10 // bytes of text
	maxNesting = 256      // brackets, calls, ifs and signs within one another
	maxParts   = 20_000   // names, literals, operators and calls
	maxPattern = 4 << 10  // bytes of a regular expression
	maxMemory  = 64 << 20 // bytes that one evaluation may build
)

// valueSize is what a value costs besides its text and its elements.
const valueSize = 16

var errMemory = fmt.Errorf("the expression needs more than %d MiB", maxMemory>>20)

// spend accounts for bytes that are about to be built. Nothing is given back before
// the evaluation ends, so the limit does not depend on the garbage collector.
func (env *Env) spend(bytes int) error {
	if bytes > maxMemory-env.spent {
		return errMemory
	}
	env.spent += bytes
	return nil
}

// weight is the size of values once they are written out. Text that is shared counts
// each time, as it will when the result is stored.
func weight(values []event.Value) int {
	total := valueSize * len(values)
	for _, v := range values {
		switch v.Kind() {
		case event.String, event.Object:
			total += len(v.Str())
		case event.Array:
			total += weight(v.Elements())
		}
	}
	return total
}
