package contexts

import "github.com/portent-cep/portent/internal/mem"

// recency lists stays by their last event. It is empty unless the rule has maxKeys.
type recency struct {
	stays          *mem.Slab[stay]
	oldest, newest mem.Handle
}

func (r *recency) touch(h mem.Handle) {
	r.remove(h)
	r.stays.At(h).used = links{previous: r.newest}
	if r.newest == 0 {
		r.oldest = h
	} else {
		r.stays.At(r.newest).used.next = h
	}
	r.newest = h
}

// remove does nothing to a stay that is not listed.
func (r *recency) remove(h mem.Handle) {
	used := r.stays.At(h).used
	if used.previous != 0 {
		r.stays.At(used.previous).used.next = used.next
	} else if r.oldest == h {
		r.oldest = used.next
	}
	if used.next != 0 {
		r.stays.At(used.next).used.previous = used.previous
	} else if r.newest == h {
		r.newest = used.previous
	}
}

// ranks numbers the listed stays from 0, the oldest first.
func (r *recency) ranks() map[mem.Handle]int {
	ranks := map[mem.Handle]int{}
	for h := r.oldest; h != 0; h = r.stays.At(h).used.next {
		ranks[h] = len(ranks)
	}
	return ranks
}
