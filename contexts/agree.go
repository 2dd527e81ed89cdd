package contexts

import (
	"iter"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

// agreeing returns, oldest first and in buf's memory, a tier's spans whose keys
// agree with a key: all the entries of one are in the other. ref is the key's own
// entry, or zero.
func (s *store) agreeing(buf []mem.Handle, in *tier, key window.Key, ref mem.Ref) []mem.Handle {
	if key.Mask == 0 {
		return s.appendQueue(buf[:0], in)
	}
	found := s.appendRing(buf[:0], in, ref)
	if len(s.masks) == 1 {
		return found
	}
	for part := range parts(key, s.masks, &s.projected) {
		found = s.appendRing(found, in, s.find(part, uint32(part.Hash())))
	}
	for wider := range s.wider[key] {
		found = s.appendRing(found, in, wider)
	}
	slices.SortFunc(found, s.older)
	return found
}

// parts yields the smaller keys within key that have one of masks. Each borrows
// from buf until the next.
func parts(key window.Key, masks []window.Mask, buf *[]byte) iter.Seq[window.Key] {
	return func(yield func(window.Key) bool) {
		for _, mask := range masks {
			if mask != key.Mask && mask.Within(key.Mask) && !yield(key.Project(mask, buf)) {
				return
			}
		}
	}
}

func owned(key window.Key) window.Key {
	return window.Key{Mask: key.Mask, Text: strings.Clone(key.Text)}
}

// indexParts lets partial keys find a new entry. The empty key needs no index: it finds all.
func (s *store) indexParts(ref mem.Ref) {
	for part := range parts(s.keyOf(ref), s.masks, &s.projected) {
		if part.Mask == 0 {
			continue
		}
		if s.wider == nil {
			s.wider = map[window.Key]map[mem.Ref]struct{}{}
		}
		if s.wider[part] == nil {
			s.wider[owned(part)] = map[mem.Ref]struct{}{}
		}
		s.wider[part][ref] = struct{}{}
	}
}

func (s *store) forgetParts(ref mem.Ref) {
	for part := range parts(s.keyOf(ref), s.masks, &s.projected) {
		if delete(s.wider[part], ref); len(s.wider[part]) == 0 {
			delete(s.wider, part)
		}
	}
}
