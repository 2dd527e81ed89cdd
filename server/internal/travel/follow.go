package travel

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

const (
	eventsPerPage = 10_000
	// bytesPerWrite bounds how long the store's other writers wait.
	bytesPerWrite = 1 << 20
	// eventsUnsaved bounds how many of other types are passed over again after a restart.
	eventsUnsaved = 1 << 20
)

// follower takes one graph's events to its writer. Whoever has the turn may use that.
type follower struct {
	network *live.Network
	store   *store.Graph
	log     *slog.Logger
	turn    chan struct{}
	writer  *writer
}

// catchUp stores all that the network has applied. A window's changes come of one entry, so none is stored in part.
func (f *follower) catchUp(ctx context.Context, g *model.Graph) (err error) {
	_, through := f.network.Applied()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for again := true; again; again = errors.Is(err, store.ErrOvertaken) {
		if err = nil; f.writer == nil {
			f.writer, err = newWriter(ctx, f.store)
		}
		if err == nil && f.writer.progress.Cursor < through {
			err = f.follow(ctx, g, through)
		}
		if err != nil {
			f.writer = nil
		}
	}
	return err
}

func (f *follower) follow(ctx context.Context, g *model.Graph, through int64) error {
	w, r := f.writer, newRun(g)
	for after := w.progress.Cursor; after < through; {
		page, err := f.network.Derived(ctx, store.Query{After: after, Types: r.types.Names(), Limit: eventsPerPage})
		if err != nil {
			return err
		}
		if page.Missed > 0 && after > 0 {
			f.log.Warn("derived events were deleted before a graph had read them, so it may lack changes", "events", page.Missed)
		}
		for _, e := range page.Events {
			if e.Cursor > through {
				break
			}
			if e.Type != r.last.Type || e.Occurred != r.last.Occurred {
				r.end(w)
				if w.progress.Cursor = e.Cursor - 1; w.unsaved >= bytesPerWrite {
					if err := w.save(ctx, g.Graph); err != nil {
						return err
					}
				}
			}
			r.add(e)
		}
		after = page.Next
	}
	r.end(w)
	if w.progress.Cursor = through; w.unsaved == 0 && through-w.stored < eventsUnsaved {
		return nil
	}
	return w.save(ctx, g.Graph)
}

// run gathers events of one type and time.
type run struct {
	*model.Graph
	// types have just the attributes that are read. A stored event may be from another version of the rules.
	types   event.Catalog
	decoder *codec.Decoder
	// slots has, by type, those of the attributes in the order in which they were declared.
	slots [][]int
	names map[string]string

	last    store.Derived
	changes announcement
	values  []Value
}

func newRun(g *model.Graph) *run {
	r := &run{Graph: g, names: map[string]string{}}
	declare := func(of *event.Type, slots []int, kinds ...event.Kind) {
		var attributes []event.Attribute
		for i, slot := range slots {
			attributes = append(attributes, event.Attribute{Name: of.Attributes[slot].Name, Kind: kinds[i], Default: event.NullValue()})
		}
		t := event.NewType(of.Name, attributes)
		for i, a := range attributes {
			slots[i], _ = t.Slot(a.Name)
		}
		r.types.Add(t)
		r.slots = append(r.slots, slots)
	}
	c, v := g.Changes, g.Values
	if declare(c.Type, []int{c.A, c.B, c.Change, c.Edges}, event.String, event.String, event.String, event.Int); v.Type != nil && v.Type != c.Type {
		declare(v.Type, []int{v.A, v.B, v.Value}, event.String, event.String, event.Double)
	}
	r.decoder = codec.NewDecoder(codec.Settings{Types: &r.types})
	return r
}

// add passes over an event that lacks what it needs.
func (r *run) add(stored store.Derived) {
	r.last = stored
	r.decoder.Reset()
	e, err := r.decoder.JSON(stored.JSON)
	if err != nil {
		return
	}
	slots := r.slots[e.Type().Index]
	a, b, what := e.Get(slots[0]), e.Get(slots[1]), e.Get(slots[2])
	if a.Is(event.Null) || b.Is(event.Null) || what.Is(event.Null) || a.String() == b.String() {
		return
	}
	pair := graph.Ordered(r.own(a.String()), r.own(b.String()), r.Directed)
	if stored.Type != r.Changes.Type.Name {
		if value := what.Double(); math.Abs(value) <= math.MaxFloat64 {
			r.values = append(r.values, Value{pair, value})
		}
		return
	}
	r.changes.Time, r.changes.edges = stored.Occurred, -1
	if edges := e.Get(slots[3]); edges.Is(event.Int) {
		r.changes.edges = edges.Int()
	}
	switch what.Str() {
	case agent.Added:
		r.changes.Added = append(r.changes.Added, pair)
	case agent.Removed:
		r.changes.Removed = append(r.changes.Removed, pair)
	}
}

func (r *run) own(name string) string {
	own, known := r.names[name]
	if !known {
		own = strings.Clone(name)
		r.names[own] = own
	}
	return own
}

func (r *run) end(w *writer) {
	if len(r.changes.Added)+len(r.changes.Removed) > 0 {
		w.announce(&r.changes, r.Directed)
	}
	if len(r.values) > 0 {
		w.record(r.last.Occurred, r.last.Cursor, r.values)
	}
	r.changes, r.values = announcement{}, r.values[:0]
	clear(r.names)
}
