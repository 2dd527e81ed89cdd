package engine

func (e insider) Sizes() []int {
	sizes := make([]int, len(e.rules))
	for _, l := range e.lanes {
		l.weigh(func(r *rule, size int) { sizes[r.Index] += size })
	}
	return sizes
}

// weigh estimates the state of each of a lane's rules, in order. They share its memory, which goes to each by how much it has open.
func (l *lane) weigh(note func(r *rule, size int)) {
	perPart := float64(l.memory.Bytes()+l.keys()*slotBytes) / float64(max(1, l.memory.Parts()))
	for _, r := range l.rules {
		size := int(perPart * float64(r.census().Parts))
		if l.elsewhere {
			size = r.reportedSize
		} else if r.bulky != nil {
			size += r.bulky.Bytes()
		}
		note(r, size)
	}
}

// slotBytes is a key's share of a hash table that is a third full.
const slotBytes = 24
