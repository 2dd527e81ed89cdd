package travel

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/wire"
	"github.com/portent-cep/portent/server/internal/store"
)

const (
	// blockBytes bounds what is written again when a step joins the last block.
	blockBytes = 8 << 10
	// fewChanges are not worth a checkpoint, however small the graph.
	fewChanges = 1024
	// pruneShare is the part of its retention by which a graph moves on between two prunings.
	pruneShare = 16
)

// writer appends to a graph's log, and holds its present. After a failure a new one starts from the store.
type writer struct {
	store    *store.Graph
	progress store.GraphProgress
	// stored is the cursor that the store has, and pruned the horizon of the last pruning.
	stored, pruned int64

	// names and numbers have the vertices since the checkpoint, and changes counts what has followed it.
	directed bool
	names    []string
	numbers  map[string]uint32
	alive    map[graph.Edge]struct{}
	changes  int
	changed  int64

	// blocks ends with the last, if there is one, and has no others that are stored.
	blocks  []store.GraphBlock
	values  []store.GraphValues
	unsaved int
	grown   bool
}

func newWriter(ctx context.Context, stored *store.Graph) (*writer, error) {
	w := &writer{store: stored, changed: math.MinInt64, pruned: math.MinInt64}
	return w, stored.Read(ctx, func(r store.GraphReader) error {
		w.progress, w.stored = r.GraphProgress, r.Cursor
		var log logReader
		var board switchboard
		err := log.read(ctx, r, math.MaxInt64, math.MaxInt64, func(s *step, checkpoint bool) bool {
			board.flip(s.added)
			board.flip(s.removed)
			if w.changed = s.time; !checkpoint {
				w.changes += len(s.added) + len(s.removed)
			}
			return true
		})
		if w.hold(log.names, board.edges(), log.directed); log.last.Number > 0 {
			// A restart begins a new block, so the body is not needed.
			w.blocks = []store.GraphBlock{{Number: log.last.Number, Base: log.last.Base}}
		}
		return err
	})
}

func (w *writer) hold(names []string, edges []graph.Edge, directed bool) {
	w.directed, w.names = directed, names
	w.numbers, w.alive = make(map[string]uint32, len(names)), make(map[graph.Edge]struct{}, len(edges))
	for number, name := range names {
		w.numbers[name] = uint32(number)
	}
	for _, e := range edges {
		w.alive[e] = struct{}{}
	}
}

func (w *writer) number(name string) uint32 {
	number, known := w.numbers[name]
	if !known {
		number = uint32(len(w.names))
		w.numbers[name], w.names = number, append(w.names, name)
	}
	return number
}

// announcement is what a rule has derived from one window. It leaves so many edges.
type announcement struct {
	Step
	edges int64
}

// announce keeps the log true whatever it is told: no edge is added twice or removed in vain, and time never goes back.
func (w *writer) announce(a *announcement, directed bool) {
	s, known := step{time: max(a.Time, w.changed)}, len(w.names)
	if w.note(s.time); len(w.blocks) == 0 {
		w.checkpoint(s.time, directed)
	}
	before := w.alive
	// A rule that has started afresh adds all its edges, and does not know which it had before.
	whole := a.edges == int64(len(a.Added))
	if whole {
		w.alive = make(map[graph.Edge]struct{}, len(a.Added))
	}
	for _, p := range a.Added {
		e := graph.Join(w.number(p.A), w.number(p.B))
		_, had := before[e]
		if _, has := w.alive[e]; !had && !has {
			s.added = append(s.added, e)
		}
		w.alive[e] = struct{}{}
	}
	for _, p := range a.Removed {
		e := graph.Join(w.number(p.A), w.number(p.B))
		if _, has := w.alive[e]; has && !whole {
			delete(w.alive, e)
			s.removed = append(s.removed, e)
		}
	}
	if whole {
		s.removed = slices.DeleteFunc(slices.Collect(maps.Keys(before)), func(e graph.Edge) bool { _, has := w.alive[e]; return has })
	}
	slices.Sort(s.added)
	slices.Sort(s.removed)
	w.append(&s, known)
	if w.changes > max(len(w.alive), fewChanges) || directed != w.directed {
		w.checkpoint(s.time, directed)
	}
}

func (w *writer) append(s *step, known int) {
	last := w.blocks[len(w.blocks)-1]
	if last.Number == last.Base || len(last.Body) == 0 || len(last.Body) >= blockBytes {
		w.begin(store.GraphBlock{Number: last.Number + 1, Base: last.Base, Began: s.time})
	}
	open := &w.blocks[len(w.blocks)-1]
	body := wire.Writer{Bytes: open.Body}
	s.write(&body, w.names, known)
	w.unsaved, w.grown, open.Body = w.unsaved+len(body.Bytes)-len(open.Body), true, body.Bytes
	w.changes, w.changed = w.changes+len(s.added)+len(s.removed), s.time
}

func (w *writer) begin(b store.GraphBlock) {
	if !w.grown {
		w.blocks = nil
	}
	w.blocks, w.unsaved, w.grown = append(w.blocks, b), w.unsaved+len(b.Body), true
}

func (w *writer) checkpoint(time int64, directed bool) {
	g := tidy(w.names, slices.Collect(maps.Keys(w.alive)), directed)
	var body wire.Writer
	body.Bool(directed)
	(&step{time: time, added: g.Edges}).write(&body, g.Names, 0)
	number := int64(1)
	if len(w.blocks) > 0 {
		number += w.blocks[len(w.blocks)-1].Number
	}
	w.begin(store.GraphBlock{Number: number, Base: number, Began: time, Body: body.Bytes})
	w.hold(g.Names, g.Edges, directed)
	w.changes = 0
}

func (w *writer) note(time int64) {
	w.progress.Earliest, w.progress.Latest = min(w.progress.Earliest, time), max(w.progress.Latest, time)
}

// record takes the pairs of one time, the last of which has the cursor.
func (w *writer) record(time, cursor int64, pairs []Value) {
	body := writeValues(pairs)
	w.note(time)
	w.values, w.unsaved = append(w.values, store.GraphValues{Occurred: time, Cursor: cursor, Body: body}), w.unsaved+len(body)
}

// save stores all that it has been given, with its progress, in one transaction.
func (w *writer) save(ctx context.Context, settings *agent.Graph) error {
	if !w.progress.IsEmpty() {
		w.progress.Horizon = max(w.progress.Horizon, w.progress.Latest-settings.Keep)
	}
	var blocks []store.GraphBlock
	if w.grown {
		blocks = w.blocks
	}
	if err := w.store.Append(ctx, w.stored, w.progress, blocks, w.values); err != nil {
		return err
	}
	w.blocks = slices.Clone(w.blocks[max(0, len(w.blocks)-1):])
	w.stored, w.values, w.unsaved, w.grown = w.progress.Cursor, nil, 0, false
	if horizon := w.progress.Horizon; horizon > max(w.progress.Earliest, w.pruned+settings.Keep/pruneShare) {
		w.pruned = horizon
		return w.store.Prune(ctx, horizon, settings.Slide)
	}
	return nil
}
