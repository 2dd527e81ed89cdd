package reference

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// key has one entry for each segmentation that lists an event's type.
type key []entry

type entry struct {
	segmentation *model.Segmentation
	text         string
}

// keyOf fails if an expression fails or gives null.
func (in *Interpreter) keyOf(e *event.Event, segmentations []*model.Segmentation) (k key, ok bool) {
	for _, s := range segmentations {
		if program, listed := s.Keys[e.Type()]; listed {
			v, err := program.Eval(in.env(e))
			if err != nil || v.Is(event.Null) {
				return nil, false
			}
			k = append(k, entry{s, v.String()})
		}
	}
	return k, true
}

func (k key) contains(other key) bool {
	for _, e := range other {
		if !slices.Contains(k, e) {
			return false
		}
	}
	return true
}

func (k key) agrees(other key) bool { return k.contains(other) || other.contains(k) }

func (k key) equals(other key) bool { return len(k) == len(other) && k.contains(other) }

// text returns the first entry for s, or the empty string.
func (k key) text(s *model.Segmentation) string {
	for _, e := range k {
		if e.segmentation == s {
			return e.text
		}
	}
	return ""
}
