package disktest

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
)

// sector is far smaller than a disk's, so that small writes tear too.
const sector = 16

// Crash returns what a power cut might leave. Each unsynced change to a folder is
// there or not, and each unsynced sector of a file is old, new, zeroed or garbled.
func (m *FS) Crash() *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	after := New(m.random.Uint64())
	after.Now, after.root = m.Now, m.root.crash(m.random)
	return after
}

func (n *node) crash(random *rand.Rand) *node {
	if n.names == nil {
		data := tear(random, n.syncedData, n.data)
		return &node{data: data, syncedData: slices.Clone(data), modified: n.modified}
	}
	names := maps.Clone(n.syncedNames)
	for _, links := range n.changes {
		if random.IntN(2) == 0 {
			apply(names, links)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		names[name] = names[name].crash(random)
	}
	return &node{names: names, syncedNames: maps.Clone(names)}
}

func tear(random *rand.Rand, before, after []byte) []byte {
	switch choice := random.IntN(4); {
	case choice == 0 || bytes.Equal(before, after):
		return slices.Clone(before)
	case choice == 1:
		return slices.Clone(after)
	}
	same, longest := 0, max(len(before), len(after))
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	size := min(longest, same+random.IntN(2*(longest-same)))
	torn, old := resized(slices.Clone(after), size), resized(slices.Clone(before), size)
	for start := same; start < size; start += sector {
		part := torn[start:min(start+sector, size)]
		switch random.IntN(8) {
		case 0:
			copy(part, old[start:])
		case 1:
			clear(part)
		case 2:
			for i := range part {
				part[i] = byte(random.Uint32())
			}
		}
	}
	return torn
}

// Contents returns each file's bytes by its path.
func (m *FS) Contents() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	contents := map[string]string{}
	var walk func(path string, n *node)
	walk = func(path string, n *node) {
		if n.names == nil {
			contents[path] = string(n.data)
		}
		for name, child := range n.names {
			walk(filepath.Join(path, name), child)
		}
	}
	walk("", m.root)
	return contents
}

// Fail makes count steps fail, after skip have passed. The result reports whether any has failed so far.
func (m *FS) Fail(skip, count int, err error) (failed func() bool) {
	steps := 0
	m.Before = func(string, string) error {
		if steps++; steps > skip && steps-skip <= count {
			return err
		}
		return nil
	}
	return func() bool { return steps > skip }
}
