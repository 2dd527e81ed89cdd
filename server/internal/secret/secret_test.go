package secret

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// consumer takes pairs of names and values.
func consumer(name string, properties ...string) string {
	var list []string
	for i := 0; i < len(properties); i += 2 {
		list = append(list, fmt.Sprintf(`{"name": %q, "value": %q}`, properties[i], properties[i+1]))
	}
	return fmt.Sprintf(`{"name": %q, "type": "Rest", "properties": [%s]}`, name, strings.Join(list, ", "))
}

func network(consumers ...string) string {
	return `{"epn": {"consumers": [` + strings.Join(consumers, ", ") + "]}}"
}

func TestMaskURL(t *testing.T) {
	for address, want := range map[string]string{
		"http://host:8080/in":          "http://host:8080/in",
		"http://host/@ann":             "http://host/@ann",
		"http://key@host":              "http://#@host",
		"https://ann:p@ss@host/in":     "https://#@host/in",
		"https://host/?a=1&b=x%26y&&c": "https://host/?a=#&b=#&&#",
		"https://host/?c2VjcmV0cw==":   "https://host/?#",
		"https://host/?to=a@b#key":     "https://host/?to=#^#",
		"https://ann:pa/ss@host/":      "#",
		"https://ann:pa?ss@host/":      "#",
		"ann:pass@host/in":             "#",
		"host/in?key=1":                "#",
	} {
		if got, want := MaskURL(address), strings.NewReplacer("#", Mask, "^", "#").Replace(want); got != want {
			t.Errorf("%s gives %s, want %s", address, got, want)
		}
	}
}

func TestHideFindsASecretHoweverItIsWritten(t *testing.T) {
	for property, want := range map[string]string{
		`{"name": "senderPassword", "value": "s"}`:        `{"name": "senderPassword", "value": "********"}`,
		`{"value":12345,"name":" AUTHTOKEN "}`:            `{"value":"********","name":" AUTHTOKEN "}`,
		`{"name": "Auth\u0054oken", "v\u0061lue": "\"s"}`: `{"name": "Auth\u0054oken", "v\u0061lue": "********"}`,
		`{"Name": "clientSecret", "Value": "s"}`:          `{"Name": "clientSecret", "Value": "********"}`,
		`{"name": "AuthToken", "value": ["s", {"a": 1}]}`: `{"name": "AuthToken", "value": "********"}`,
		`{"name": "URL", "value": "http:\/\/u:s@h\/"}`:    `{"name": "URL", "value": "http://********@h/"}`,
		`{"name": "AuthToken", "value": ""}`:              `{"name": "AuthToken", "value": ""}`,
		`{"name": "delimiter", "value": ",]\\",` + "\n}":  `{"name": "delimiter", "value": ",]\\"` + "\n}",
		"{\"name\": \"delimiter\", \"value\": \"\t\"}":    `{"name": "delimiter", "value": "\t"}`,
	} {
		wrap := func(property string) string { return network(`{"properties": [` + property + "]}") }
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(wrap(property))
		for _, source := range []string{wrap(property), "\uFEFF" + wrap(property), wide} {
			if got, err := Hide([]byte(source)); err != nil || string(got) != wrap(want) {
				t.Errorf("%q gives %s, %v; want %s", source, got, err, wrap(want))
			}
		}
	}
}

func TestRestore(t *testing.T) {
	const url, maskedURL = "https://u:p@host/in?key=k", "https://" + Mask + "@host/in?key=" + Mask
	mail := func(to, password string) string { return consumer("Mail", "email", to, "senderPassword", password) }
	hook := func(url, token string) string { return consumer("Hook", "URL", url, "AuthToken", token) }
	stored := network(hook(url, "one"), hook(url, "two"), mail("ann@host", "three"))
	for name, c := range map[string]struct{ sent, want string }{
		"unchanged":    {network(hook(maskedURL, Mask), hook(maskedURL, Mask), mail("ann@host", Mask)), stored},
		"reordered":    {network(mail("ann@host", Mask), hook(url, Mask)), network(mail("ann@host", "three"), hook(url, "one"))},
		"a new token":  {network(hook(maskedURL, "new")), network(hook(url, "new"))},
		"a new place":  {network(hook("http://other", "new")), network(hook("http://other", "new"))},
		"no secret":    {network(consumer("Hook", "headerText", Mask)), network(consumer("Hook", "headerText", Mask))},
		"not JSON":     {`{"` + Mask, `{"` + Mask},
		"another host": {sent: network(hook("https://other/in", Mask))},
		"another path": {sent: network(hook(strings.Replace(maskedURL, "/in", "/out", 1), "new"))},
		"no TLS":       {sent: network(hook(strings.Replace(maskedURL, "https", "http", 1), "new"))},
		"a second URL": {sent: network(consumer("Hook", "URL", maskedURL, "url ", "https://other", "AuthToken", Mask))},
		"another type": {sent: strings.Replace(network(hook(url, Mask)), "Rest", "Custom", 1)},
		"a producer":   {sent: strings.Replace(network(hook(url, Mask)), "consumers", "producers", 1)},
		"another name": {sent: network(consumer("Other", "URL", url, "AuthToken", Mask))},
		"another user": {sent: network(mail("bob@host", Mask))},
	} {
		got, _, err := Restore([]byte(c.sent), []byte(stored))
		if _, refused := errors.AsType[*MaskError](err); refused != (c.want == "") || string(got) != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func FuzzRestoreUndoesHide(f *testing.F) {
	f.Add(network(consumer("A", "URL", "http://u:p@h/?k=v#f", "AuthToken", "t"), consumer("A", "URL", "u:p@h")))
	f.Add(`[{"name": "token", "value": [1, {"name": "url", "value": "@"},],}]`)
	f.Fuzz(func(t *testing.T, source string) {
		hidden, err := Hide([]byte(source))
		if err != nil || strings.Contains(source, "*") || strings.Contains(strings.ToLower(source), `\u002a`) {
			return
		}
		restored, _, err := Restore(hidden, []byte(source))
		if err != nil {
			t.Fatalf("%s: %v", hidden, err)
		}
		// Adapters that cannot be told apart may swap secrets, so the masked forms are compared.
		if again, _ := Hide(restored); !json.Valid(hidden) || !cmp.Equal(again, hidden) || strings.Contains(string(restored), Mask) {
			t.Fatalf("%s is hidden as %s, and restored as %s", source, hidden, restored)
		}
	})
}
