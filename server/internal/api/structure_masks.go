package api

import (
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

type attributeOf struct {
	owner *event.Type
	name  string
}

type attributeSet map[attributeOf]bool

// maskedAttributes finds those that a page should mask: the sensitive ones, their namesakes in other
// types, and those that a rule fills with a copy of one, or with text made from one.
func maskedAttributes(network *model.Network) attributeSet {
	masked := attributeSet{}
	for _, t := range network.Types.Types {
		for _, a := range t.Attributes {
			if !a.Sensitive {
				continue
			}
			for _, other := range network.Types.Types {
				masked[attributeOf{other, a.Name}] = other == t || !a.BuiltIn || masked[attributeOf{other, a.Name}]
			}
		}
	}
	for grew := len(masked) > 0; grew; {
		grew = false
		for _, r := range network.Rules {
			for _, d := range r.Derivations {
				for _, a := range d.Assignments {
					target := &d.Type.Attributes[a.Slot]
					if name := (attributeOf{d.Type, target.Name}); !masked[name] && masked.passesOn(r, a.Value, target) {
						masked[name], grew = true, true
					}
				}
			}
		}
	}
	return masked
}

func (masked attributeSet) passesOn(r *model.Rule, value *expression.Program, target *event.Attribute) bool {
	if _, copied := value.Plain(); !copied && target.Kind != event.String && target.Kind != event.Object {
		return false
	}
	return slices.ContainsFunc(value.Reads(), func(read expression.Read) bool {
		if slices.ContainsFunc(r.Inputs(), func(t *event.Type) bool { return masked.has(t, read) }) {
			return true
		}
		for _, s := range slices.Concat(r.Context.Segmentations, r.Internal) {
			for t, key := range s.Keys {
				if strings.EqualFold(read.Name, "context."+s.Name) && slices.ContainsFunc(key.Reads(), func(k expression.Read) bool { return masked.has(t, k) }) {
					return true
				}
			}
		}
		return false
	})
}

func (masked attributeSet) has(t *event.Type, read expression.Read) bool {
	if read.Attribute != expression.AnyAttribute {
		return masked[attributeOf{t, read.Attribute}]
	}
	return slices.ContainsFunc(t.Attributes, func(a event.Attribute) bool { return masked[attributeOf{t, a.Name}] })
}
