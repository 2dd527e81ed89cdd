// Package secret keeps the passwords and tokens of a network's adapters out of what a server shows.
//
// A secret is the value of a property whose name has "password", "token" or "secret" in it,
// and in one whose name has "url", the user, the password, each value of the query and the fragment.
package secret

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/portent-cep/portent/server/internal/ruletext"
)

// Mask stands for a secret.
const Mask = "********"

var secretName = regexp.MustCompile(`password|token|secret`)

// property is a {"name", "value"} of an adapter.
type property struct {
	// name is in lower case.
	name    string
	value   *ruletext.Node
	adapter *adapter
}

func (p property) masked() string {
	switch {
	case (p.value.Text != "" || p.value.Children != nil) && secretName.MatchString(p.name):
		return Mask
	case strings.Contains(p.name, "url"):
		return MaskURL(p.value.Text)
	}
	return p.value.Text
}

type adapter struct {
	// list is "producers" or "consumers".
	list, name, kind string
	properties       []property
}

// properties lists them in the order of the text. It looks everywhere and ignores case,
// since a secret that the loader passes over, under a misspelt key, is still a secret.
func properties(text []byte) (all []property) {
	var visit func(n *ruletext.Node, path []*ruletext.Node)
	adapters := map[*ruletext.Node]*adapter{}
	visit = func(n *ruletext.Node, path []*ruletext.Node) {
		for _, child := range n.Children {
			if name := nameOf(n, child); name != "" && (child.Children == nil || secretName.MatchString(name)) {
				p := property{name, child, adapterOf(path, adapters)}
				all, p.adapter.properties = append(all, p), append(p.adapter.properties, p)
			} else {
				visit(child, append(path, n))
			}
		}
	}
	visit(ruletext.Parse(text), nil)
	return all
}

// nameOf returns the name of the property whose value a member is, or "".
func nameOf(property, member *ruletext.Node) (name string) {
	if fold(member.Key) != "value" {
		return ""
	}
	for _, child := range property.Children {
		if fold(child.Key) == "name" {
			if name = fold(child.Text); child.Key == "name" {
				break
			}
		}
	}
	return name
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// adapterOf takes the path to a property, which ends with a list of adapters, one of them, and its properties.
func adapterOf(path []*ruletext.Node, known map[*ruletext.Node]*adapter) *adapter {
	if len(path) < 3 {
		return &adapter{}
	}
	n := path[len(path)-2]
	if known[n] == nil {
		known[n] = &adapter{list: path[len(path)-3].Key, name: n.Get("name").Text, kind: fold(n.Get("type").Text)}
	}
	return known[n]
}

// Hide returns rules as strict JSON in UTF-8, with their secrets masked and their layout kept.
func Hide(source []byte) ([]byte, error) {
	text, err := ruletext.Strict(source)
	if err != nil {
		return nil, err
	}
	var edits []ruletext.Edit
	for _, p := range properties(text) {
		if masked := p.masked(); masked != p.value.Text {
			edits = append(edits, ruletext.Edit{At: p.value, Text: ruletext.Quote(masked)})
		}
	}
	return ruletext.Apply(text, edits), nil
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
