package form

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/portent-cep/portent/internal/event"
)

const notificationRoot = "notifyContextRequest"

type notification struct {
	XMLName  xml.Name
	Elements []struct {
		Entity struct {
			Type string `xml:"type,attr"`
			ID   string `xml:"id"`
		} `xml:"entityId"`
		Attributes []struct {
			Name  string       `xml:"name"`
			Value contextValue `xml:"contextValue"`
		} `xml:"contextAttributeList>contextAttribute"`
	} `xml:"contextResponseList>contextElementResponse>contextElement"`
}

type contextValue struct {
	Text     string     `xml:",chardata"`
	Source   string     `xml:",innerxml"`
	Children []struct{} `xml:",any"`
}

// String keeps a compound value as XML.
func (v contextValue) String() string {
	if len(v.Children) > 0 {
		return strings.TrimSpace(v.Source)
	}
	return strings.TrimSpace(v.Text)
}

// XML returns the events of one or more NGSI 10 notifications.
func XML(text []byte, types *event.Catalog) ([][]byte, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	var entities []entity
	for documents := 0; ; documents++ {
		var n notification
		err := decoder.Decode(&n)
		line, _ := decoder.InputPos()
		switch {
		case errors.Is(err, io.EOF) && documents > 0:
			return flatten(entities, types)
		case errors.Is(err, io.EOF) || err == nil && n.XMLName.Local != notificationRoot:
			return nil, errors.New("the text is not an NGSI notification, whose root element is " + notificationRoot)
		case err != nil:
			return nil, fmt.Errorf("the XML is not well formed at its line %d", line)
		}
		if entities, err = n.appendTo(entities); err != nil {
			return nil, err
		}
	}
}

func (n *notification) appendTo(entities []entity) ([]entity, error) {
	for _, element := range n.Elements {
		e := entity{quoted(strings.TrimSpace(element.Entity.ID)), element.Entity.Type, object{}}
		for _, a := range element.Attributes {
			name := strings.TrimSpace(a.Name)
			if name == "" {
				return nil, errUnnamed
			}
			e.attributes[name] = quoted(a.Value.String())
		}
		entities = append(entities, e)
	}
	return entities, nil
}
