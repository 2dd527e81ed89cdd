// Package secret keeps the passwords and tokens of a network's adapters out of what a server shows.
//
// A secret is the value of a property whose name has "password", "token" or "secret" in it,
// and in one whose name has "url", the user, the password, each value of the query and the fragment.
package secret

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Mask stands for a secret.
const Mask = "********"

var secretName = regexp.MustCompile(`password|token|secret`)

// property is a {"name", "value"} of an adapter.
type property struct {
	// name is in lower case.
	name    string
	value   *node
	adapter *adapter
}

func (p property) masked() string {
	switch {
	case p.value.text != "" && secretName.MatchString(p.name):
		return Mask
	case strings.Contains(p.name, "url"):
		return MaskURL(p.value.text)
	}
	return p.value.text
}

type adapter struct {
	// list is "producers" or "consumers".
	list, name, kind string
	properties       []property
}

// properties lists them in the order of the text. It looks everywhere and ignores case,
// since a secret that the loader passes over, under a misspelt key, is still a secret.
func properties(text []byte) (all []property) {
	var visit func(n *node, path []*node)
	adapters := map[*node]*adapter{}
	visit = func(n *node, path []*node) {
		for _, child := range n.children {
			if fold(child.key) == "value" && child.children == nil {
				p := property{nameOf(n), child, adapterOf(path, adapters)}
				all, p.adapter.properties = append(all, p), append(p.adapter.properties, p)
			}
			visit(child, append(path, n))
		}
	}
	visit(parse(text), nil)
	return all
}

func nameOf(property *node) (name string) {
	for _, child := range property.children {
		if fold(child.key) == "name" {
			if name = fold(child.text); child.key == "name" {
				break
			}
		}
	}
	return name
}

// adapterOf takes the path to a property, which ends with a list of adapters, one of them, and its properties.
func adapterOf(path []*node, known map[*node]*adapter) *adapter {
	if len(path) < 3 {
		return &adapter{}
	}
	n := path[len(path)-2]
	if known[n] == nil {
		known[n] = &adapter{list: path[len(path)-3].key, name: n.get("name"), kind: fold(n.get("type"))}
	}
	return known[n]
}

// Hide returns rules as strict JSON in UTF-8, with their secrets masked and their layout kept.
func Hide(source []byte) ([]byte, error) {
	text, err := strict(source)
	if err != nil {
		return nil, err
	}
	var edits []edit
	for _, p := range properties(text) {
		if masked := p.masked(); masked != p.value.text {
			edits = append(edits, edit{p.value, quote(masked)})
		}
	}
	return apply(text, edits), nil
}

// MaskURL masks all of an address that is too malformed to tell where its secrets are.
func MaskURL(address string) string {
	if !strings.ContainsAny(address, "@?#") {
		return address
	}
	if u, err := url.Parse(strings.TrimSpace(address)); err != nil || u.Host == "" {
		return Mask
	}
	address, _, hasFragment := strings.Cut(address, "#")
	address, query, hasQuery := strings.Cut(address, "?")
	scheme, rest, _ := strings.Cut(address, "//")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		address = scheme + "//" + Mask + rest[at:]
	}
	if hasQuery {
		address += "?" + maskQuery(query)
	}
	if hasFragment {
		address += "#" + Mask
	}
	return address
}

func maskQuery(query string) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		// What has no value, or only the padding of base 64, may itself be a key.
		if name, value, _ := strings.Cut(pair, "="); strings.Trim(value, "=") != "" {
			pairs[i] = name + "=" + Mask
		} else if pair != "" {
			pairs[i] = Mask
		}
	}
	return strings.Join(pairs, "&")
}

var (
	inProperties = regexp.MustCompile(`\.properties\[\d+\]`)
	// quotedSource matches where the parser's messages quote the text that it stumbled on.
	quotedSource = regexp.MustCompile(`^"(?:[^"\\]|\\.)*"( is no JSON value)|((?:found|not) )"(?:[^"\\]|\\.)*"`)
)

// MaskMessage masks what a message about an adapter's property quotes of its value.
func MaskMessage(path, message string) string {
	if !inProperties.MatchString(path) {
		return message
	}
	return quotedSource.ReplaceAllString(message, `${2}"`+Mask+`"${1}`)
}

// MaskError refuses rules that hold a mask for which there is no secret.
type MaskError struct{ Adapter, Property string }

func (e *MaskError) Error() string {
	return fmt.Sprintf("the %s of the adapter %q is masked, but the current version has no such secret "+
		"for an adapter of that name and destination; write the secret out", e.Property, e.Adapter)
}

// Restore puts the secrets of the stored rules, which may be nil, in the place of the masks
// in source. An adapter keeps a secret only while it sends to the same place; otherwise
// whoever may edit rules could have it sent to them. Source with no masks comes back as it is.
func Restore(source, stored []byte) (restored []byte, changed bool, err error) {
	text, ok := readable(source)
	if !ok {
		return source, false, nil
	}
	var known []property
	if stored, ok = readable(stored); ok {
		known = properties(stored)
	}
	var edits []edit
	for _, p := range properties(text) {
		if !p.isMask() {
			continue
		}
		i := slices.IndexFunc(known, p.standsFor)
		if i < 0 {
			return nil, false, &MaskError{p.adapter.name, p.name}
		}
		was := known[i]
		edits = append(edits, edit{p.value, stored[was.value.from:was.value.to]})
		// Twin adapters get their own secrets, in order.
		if slices.ContainsFunc(known[i+1:], p.standsFor) {
			known = slices.Delete(known, i, i+1)
		}
	}
	if edits == nil {
		return source, false, nil
	}
	return apply(text, edits), true, nil
}

// readable leaves it to the loader to explain what is not.
func readable(source []byte) ([]byte, bool) {
	text, err := strict(source)
	return text, err == nil
}

func (p property) isMask() bool {
	return p.value.text == Mask && secretName.MatchString(p.name) || strings.Contains(p.name, "url") && strings.Contains(p.value.text, Mask)
}

func (p property) standsFor(stored property) bool {
	a, b := p.adapter, stored.adapter
	return p.name == stored.name && p.value.text == stored.masked() && a.list == b.list && a.name == b.name && a.kind == b.kind &&
		slices.EqualFunc(a.destination(), b.destination(), func(now, was property) bool {
			return now.name == was.name && (now.value.text == was.value.text || now.value.text == was.masked())
		})
}

var destinationName = regexp.MustCompile(`url|host|port|server|address|email|username|^class$`)

// destination lists the properties that say where an adapter connects, and as whom.
func (a *adapter) destination() []property {
	found := slices.DeleteFunc(slices.Clone(a.properties), func(p property) bool { return !destinationName.MatchString(p.name) })
	slices.SortStableFunc(found, func(p, q property) int { return strings.Compare(p.name, q.name) })
	return found
}
