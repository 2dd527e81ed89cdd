package table

// Since returns changes that make these tables of an earlier Set of the same network's.
// They are small if the Sets differ by a few rows.
func (s *Set) Since(earlier *Set) (changes []*Change) {
	for i, c := range s.All() {
		switch old := earlier.contents[i]; {
		case c == old:
		case len(c.buckets) != len(old.buckets):
			changes = append(changes, c.asChange())
		default:
			changes = append(changes, c.since(old))
		}
	}
	return changes
}

// since replaces the rows of each bucket that the two do not share.
func (c *Contents) since(old *Contents) *Change {
	change := c.NewChange()
	for i, now := range c.buckets {
		was := old.buckets[i]
		if len(now) > 0 && len(was) > 0 && &now[0] == &was[0] {
			continue
		}
		for _, row := range was {
			if row != nil {
				change.Remove = append(change.Remove, row[c.Key])
			}
		}
		for _, row := range now {
			if row != nil {
				change.Put = append(change.Put, row)
			}
		}
	}
	return change
}
