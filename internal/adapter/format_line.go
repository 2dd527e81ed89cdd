package adapter

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

func (s style) tags(t codec.Tags) formatter {
	// Each character counts, or the end of a value and the delimiter could make an earlier one.
	reserved := cmp.Or(strings.TrimSpace(t.Delimiter), t.Delimiter)
	return func(e *event.Event) (Message, error) {
		var line []byte
		for a, v := range attributes(e) {
			line = append(appendEscaped(line, a.Name, reserved), t.Separator...)
			line = append(appendEscaped(line, s.text(v), reserved), t.Delimiter...)
		}
		return Message{Body: line}, nil
	}
}

func (s style) row(columns []string, nameColumn int, delimiter string) formatter {
	return func(e *event.Event) (Message, error) {
		var line []byte
		for i, column := range columns {
			if i > 0 {
				line = append(line, delimiter...)
			}
			if i == nameColumn {
				column = "Name"
			}
			if v := valueOf(e, column); !v.Is(event.Null) {
				line = append(line, field(s.text(v), delimiter)...)
			}
		}
		return Message{Body: line}, nil
	}
}

// field has quotes only where Proton's bare text would give another row.
func field(text, delimiter string) string {
	text = string(appendEscaped(nil, text, ""))
	if strings.ContainsAny(text, delimiter) || strings.HasPrefix(strings.TrimSpace(text), `"`) {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// appendEscaped keeps text within its field and its line. The formats have no escapes
// of their own, so it borrows JSON's \u for those characters that would break out.
func appendEscaped(dst []byte, text, reserved string) []byte {
	for _, r := range text {
		breaksLine := unicode.IsControl(r) && r != '\t' || r == '\u2028' || r == '\u2029'
		if !breaksLine && !strings.ContainsRune(reserved, r) {
			dst = utf8.AppendRune(dst, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			dst = fmt.Appendf(dst, `\u%04x`, unit)
		}
	}
	return dst
}
