package loader

import (
	"fmt"
	"strings"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
)

// maxListed bounds the names that one message lists.
const maxListed = 6

// listNames gives `"a", "b" and "c"`.
func listNames(names []string) string {
	var words []string
	for _, name := range names[:min(len(names), maxListed)] {
		words = append(words, document.Quote(name))
	}
	if len(names) > maxListed {
		words = append(words, fmt.Sprintf("%d more", len(names)-maxListed))
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// aValue gives "an Integer", "a Date" or "an array".
func aValue(kind event.Kind, dimension int) string {
	switch {
	case dimension > 0:
		return "an array"
	case kind == event.Null:
		return "null"
	case kind == event.Int || kind == event.Object || kind == event.Array || kind == event.Record:
		return "an " + kind.String()
	}
	return "a " + kind.String()
}
