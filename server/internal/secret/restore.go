package secret

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/server/internal/ruletext"
)

// MaskError refuses rules that hold a mask for which there is no secret.
type MaskError struct{ Adapter, Property string }

func (e *MaskError) Error() string {
	return fmt.Sprintf("the %s of the adapter %q is masked, but the current version has no such secret "+
		"for an adapter of that name and destination; write the secret out", e.Property, e.Adapter)
}

// HasMask is a quick test of whether Restore may have work to do.
func HasMask(source []byte) bool {
	text, ok := readable(source)
	return ok && bytes.Contains(text, []byte(Mask))
}

// Restore puts the secrets of the stored rules, which may be nil, in the place of the masks
// in source. An adapter keeps a secret only while it sends to the same place; otherwise
// whoever may edit rules could have it sent to them. Source with no masks comes back as it is.
func Restore(source, stored []byte) (restored []byte, changed bool, err error) {
	text, ok := readable(source)
	if !ok || !bytes.Contains(text, []byte(Mask)) {
		return source, false, nil
	}
	byPlace := map[place][]property{}
	if stored, ok = readable(stored); ok {
		for _, p := range properties(stored) {
			byPlace[p.place()] = append(byPlace[p.place()], p)
		}
	}
	var edits []ruletext.Edit
	for _, p := range properties(text) {
		if !p.isMask() {
			continue
		}
		known := byPlace[p.place()]
		i := slices.IndexFunc(known, p.standsFor)
		if i < 0 {
			return nil, false, &MaskError{p.adapter.name, p.name}
		}
		was := known[i]
		edits = append(edits, ruletext.Edit{At: p.value, Text: was.value.In(stored)})
		// Twin adapters get their own secrets, in order.
		if slices.ContainsFunc(known[i+1:], p.standsFor) {
			byPlace[p.place()] = slices.Delete(known, i, i+1)
		}
	}
	if edits == nil {
		return source, false, nil
	}
	return ruletext.Apply(text, edits), true, nil
}

// readable leaves it to the loader to explain what is not.
func readable(source []byte) ([]byte, bool) {
	text, err := ruletext.Strict(source)
	return text, err == nil
}

func (p property) isMask() bool {
	return p.value.Text == Mask && secretName.MatchString(p.name) || strings.Contains(p.name, "url") && strings.Contains(p.value.Text, Mask)
}

// place is what identifies a property from one version to the next.
type place struct{ list, adapter, kind, name string }

func (p property) place() place { return place{p.adapter.list, p.adapter.name, p.adapter.kind, p.name} }

// standsFor takes a stored property of the same place.
func (p property) standsFor(stored property) bool {
	return p.value.Text == stored.masked() &&
		slices.EqualFunc(p.adapter.destination(), stored.adapter.destination(), func(now, was property) bool {
			return now.name == was.name && (now.value.Text == was.value.Text || now.value.Text == was.masked())
		})
}

var destinationName = regexp.MustCompile(`url|host|port|server|address|email|username|^class$`)

// destination lists the properties that say where an adapter connects, and as whom.
func (a *adapter) destination() []property {
	found := slices.DeleteFunc(slices.Clone(a.properties), func(p property) bool { return !destinationName.MatchString(p.name) })
	slices.SortStableFunc(found, func(p, q property) int { return strings.Compare(p.name, q.name) })
	return found
}
