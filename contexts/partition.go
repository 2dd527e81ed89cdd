package contexts

import (
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

// partitions splits one window by the internal segmentation.
type partitions struct {
	// list is in order of creation, and the maps hold positions in it.
	list  []partition
	byKey map[window.Key]int
	// byPart has, for a partial key, the oldest partition whose key contains it and more.
	byPart map[window.Key]int
}

type partition struct {
	key   window.Key
	state mem.Ref
}

func (t *tracker) partitionsOf(sp *span) []partition {
	if sp.extra == 0 || t.extraOf(sp).partitions == nil {
		return nil
	}
	return t.extraOf(sp).partitions.list
}

// partitionFor returns a window's oldest partition whose key agrees with key, or a new one.
func (t *tracker) partitionFor(sp *span, key window.Key) *partition {
	x := t.extraOf(sp)
	if x.partitions == nil {
		x.partitions = &partitions{byKey: map[window.Key]int{}}
	}
	p := x.partitions
	// A partition with this very key was made because no older one agreed.
	if i, ok := p.byKey[key]; ok {
		return &p.list[i]
	}
	oldest, ok := p.byPart[key]
	if !ok {
		oldest = len(p.list)
	}
	for part := range parts(key, t.innerMasks, &t.projected) {
		if i, ok := p.byKey[part]; ok {
			oldest = min(oldest, i)
		}
	}
	if oldest == len(p.list) {
		t.addPartition(p, owned(key))
	}
	return &p.list[oldest]
}

func (t *tracker) addPartition(p *partitions, key window.Key) {
	for part := range parts(key, t.innerMasks, &t.projected) {
		if p.byPart == nil {
			p.byPart = map[window.Key]int{}
		}
		if _, ok := p.byPart[part]; !ok {
			p.byPart[owned(part)] = len(p.list)
		}
	}
	p.byKey[key] = len(p.list)
	p.list = append(p.list, partition{key: key})
	t.partitionCount++
	t.partitions++
}
