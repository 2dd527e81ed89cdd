package adapter

import (
	"fmt"
	"net/url"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// object is the text of a JSON object, until its closing brace.
type object []byte

func (o *object) add(name string, value []byte) {
	if len(*o) > 1 {
		*o = append(*o, ',')
	}
	*o = append(append(codec.AppendQuoted(*o, name), ':'), value...)
}

func (o *object) closed() []byte { return append(*o, '}') }

func quoted(text string) []byte { return codec.AppendQuoted(nil, text) }

func (s style) json(e *event.Event) (Message, error) {
	members := object("{")
	for a, v := range attributes(e) {
		if !v.Is(event.Null) {
			members.add(a.Name, quoted(s.text(v)))
		}
	}
	return Message{Body: members.closed()}, nil
}

func (s style) composer(class string) formatter {
	return func(e *event.Event) (Message, error) {
		members, name := object("{"), e.Type().Name
		if class != "" {
			name = class + "." + name
			members.add("$class", quoted(name))
		}
		for a, v := range attributes(e) {
			if !a.BuiltIn && !v.Is(event.Null) || model.IsMark(*a) && v.Is(event.Bool) && v.Bool() {
				members.add(a.Name, quoted(s.text(v)))
			}
		}
		path, err := segment("the event's name", name)
		return Message{Body: members.closed(), Suffix: path}, err
	}
}

// segment makes one step of a URL's path. Receivers resolve dots however they are escaped.
func segment(what, text string) (string, error) {
	if text == "." || text == ".." {
		return "", fmt.Errorf("%s is only dots, and cannot be part of a URL", what)
	}
	return "/" + url.PathEscape(text), nil
}
