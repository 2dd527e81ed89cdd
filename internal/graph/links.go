package graph

import (
	"slices"
	"strings"
)

// Links is a graph that can change, and finds paths.
type Links struct {
	directed bool
	names    []string
	numbers  map[string]uint32
	// out has the vertices that each leads to, in no order.
	out [][]uint32
}

// Links returns a copy of the graph.
func (g *Graph) Links() *Links {
	l := &Links{directed: g.Directed, numbers: make(map[string]uint32, len(g.Names))}
	for _, name := range g.Names {
		l.number(name)
	}
	for _, e := range g.Edges {
		l.join(e.A(), e.B())
	}
	return l
}

func (l *Links) number(name string) uint32 {
	v, known := l.numbers[name]
	if !known {
		v = uint32(len(l.names))
		l.numbers[name], l.names, l.out = v, append(l.names, name), append(l.out, nil)
	}
	return v
}

func (l *Links) join(a, b uint32) {
	if l.out[a] = append(l.out[a], b); !l.directed {
		l.out[b] = append(l.out[b], a)
	}
}

// Add takes an edge that is not there.
func (l *Links) Add(p Pair) { l.join(l.number(p.A), l.number(p.B)) }

// Remove takes any edge.
func (l *Links) Remove(p Pair) {
	a, b := l.number(p.A), l.number(p.B)
	if l.cut(a, b); !l.directed {
		l.cut(b, a)
	}
}

func (l *Links) cut(from, to uint32) {
	out := l.out[from]
	if i := slices.Index(out, to); i >= 0 {
		out[i] = out[len(out)-1]
		l.out[from] = out[:len(out)-1]
	}
}

// Path returns the vertices of the way from a to another b that has the fewest edges, and of
// several the first by name. It returns nil if every way has more than so many edges.
func (l *Links) Path(a, b string, most int) []string {
	start, hasA := l.numbers[a]
	end, hasB := l.numbers[b]
	if !hasA || !hasB {
		return nil
	}
	// before has one more than the vertex from which each was reached. A level is in the order of its paths.
	before, level := make([]uint32, len(l.names)), []uint32{start}
	before[start] = start + 1
	for ; most > 0 && len(level) > 0; most-- {
		var next []uint32
		for _, from := range level {
			first := len(next)
			for _, to := range l.out[from] {
				if before[to] == 0 {
					before[to], next = from+1, append(next, to)
				}
			}
			if before[end] != 0 {
				return l.trace(before, start, end)
			}
			slices.SortFunc(next[first:], func(u, v uint32) int { return strings.Compare(l.names[u], l.names[v]) })
		}
		level = next
	}
	return nil
}

func (l *Links) trace(before []uint32, start, end uint32) []string {
	path := []string{l.names[end]}
	for v := end; v != start; {
		v = before[v] - 1
		path = append(path, l.names[v])
	}
	slices.Reverse(path)
	return path
}
