package travel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/wire"
	"github.com/portent-cep/portent/server/internal/store"
)

// Past answers questions about a graph from the store alone. It is safe for concurrent use.
//
// Times are epoch milliseconds. An edge lives from when it is added until just before it is
// removed, and a range has its start but not its end, which is later.
type Past struct {
	store    *store.Graph
	settings *agent.Graph
}

// TooOldError is the error for a time that is no longer kept.
type TooOldError struct{ Horizon int64 }

func (e TooOldError) Error() string {
	return "the graph is kept only from " + event.FormatDate(e.Horizon)
}

// Step is the changes of one time.
type Step struct {
	Time           int64
	Added, Removed []graph.Pair
}

func comparePairs(p, q graph.Pair) int {
	return cmp.Or(strings.Compare(p.A, q.A), strings.Compare(p.B, q.B))
}

// logReader has the names of the checkpoint and the steps that it has come to.
type logReader struct {
	directed bool
	names    []string
	last     store.GraphBlock
}

// read goes through the steps of the blocks for some times, while each returns true.
func (l *logReader) read(ctx context.Context, r store.GraphReader, from, through int64, each func(s *step, checkpoint bool) bool) error {
	var s step
	var body wire.Reader
	more := true
	err := r.Blocks(ctx, from, through, func(b store.GraphBlock) bool {
		body, l.last = wire.Reader{Bytes: b.Body}, b
		if b.Number == b.Base {
			l.directed, l.names = body.Bool(), nil
		}
		for more && len(body.Bytes) > 0 && ctx.Err() == nil {
			l.names = s.read(&body, l.names)
			more = body.Err == nil && each(&s, b.Number == b.Base)
		}
		return more && body.Err == nil
	})
	if body.Err != nil {
		err = fmt.Errorf("block %d of a graph: %w", l.last.Number, body.Err)
	}
	return cmp.Or(err, ctx.Err())
}

func (l *logReader) pairs(edges []graph.Edge, into []graph.Pair) []graph.Pair {
	for _, e := range edges {
		into = append(into, graph.Pair{A: l.names[e.A()], B: l.names[e.B()]})
	}
	return into
}

func (p *Past) read(ctx context.Context, from int64, do func(store.GraphReader) error) error {
	return p.store.Read(ctx, func(r store.GraphReader) error {
		if from < r.Horizon {
			return TooOldError{r.Horizon}
		}
		return do(r)
	})
}

// Extent returns the first and the last time of which something is kept, if there is anything.
func (p *Past) Extent(ctx context.Context) (first, last int64, ok bool, err error) {
	err = p.store.Read(ctx, func(r store.GraphReader) error {
		first, last, ok = max(r.Earliest, r.Horizon), r.Latest, !r.IsEmpty()
		return nil
	})
	return first, last, ok, err
}

// walk gives begin the graph at the start of a range, and then each the steps after that, while it returns true.
func (p *Past) walk(ctx context.Context, from, to int64, begin func(*graph.Graph), each func(*Step) bool) error {
	log := logReader{directed: p.settings.Directed}
	var board switchboard
	// The names are held apart because a later checkpoint takes the log's.
	var names []string
	var next Step
	directed, begun := log.directed, false
	start := func() {
		if !begun {
			begun = true
			begin(tidy(names, board.edges(), directed))
		}
	}
	err := p.read(ctx, from, func(r store.GraphReader) error {
		return log.read(ctx, r, from, to-1, func(s *step, checkpoint bool) bool {
			if s.time <= from {
				names, directed = log.names, log.directed
				board.flip(s.added)
				board.flip(s.removed)
				return true
			}
			if start(); s.time >= to || checkpoint || len(s.added)+len(s.removed) == 0 {
				return s.time < to
			}
			next = Step{s.time, log.pairs(s.added, next.Added[:0]), log.pairs(s.removed, next.Removed[:0])}
			return each(&next)
		})
	})
	if err == nil {
		start()
	}
	return err
}

// Snapshot returns the edges that are alive at a time.
func (p *Past) Snapshot(ctx context.Context, at int64) (g *graph.Graph, err error) {
	err = p.walk(ctx, at, at+1, func(then *graph.Graph) { g = then }, nil)
	return g, err
}

// Range is a snapshot with what followed it.
type Range struct {
	Start *graph.Graph
	Steps []Step
	// Cut says that there is more, after the time of the last step.
	Cut bool
}

// Range stops once it has a limit of changes, but has each time whole.
func (p *Past) Range(ctx context.Context, from, to int64, limit int) (r Range, err error) {
	err = p.walk(ctx, from, to, func(g *graph.Graph) { r.Start = g }, func(s *Step) bool {
		if r.Cut = limit <= 0 && s.Time > r.Steps[len(r.Steps)-1].Time; !r.Cut {
			sorted := func(pairs []graph.Pair) []graph.Pair { return slices.SortedFunc(slices.Values(pairs), comparePairs) }
			r.Steps, limit = append(r.Steps, Step{s.Time, sorted(s.Added), sorted(s.Removed)}), limit-len(s.Added)-len(s.Removed)
		}
		return !r.Cut
	})
	return r, err
}

// Stretch is what happened from one time until the next stretch's, and how many edges that left.
type Stretch struct {
	From                  int64
	Added, Removed, Edges int
}

// ErrTooFine is the error for too many stretches.
var ErrTooFine = errors.New("the range has more than 10,000 such steps")

// Activity cuts a range into stretches of one length.
func (p *Past) Activity(ctx context.Context, from, to, length int64) ([]Stretch, error) {
	count := (to-from-1)/length + 1
	if count > 10_000 {
		return nil, ErrTooFine
	}
	// Starting a millisecond early counts the changes of the first instant, unless what came before is gone.
	start, edges, stretches := from, 0, make([]Stretch, count)
	err := p.read(ctx, from, func(r store.GraphReader) error {
		start = max(from-1, r.Horizon)
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = p.walk(ctx, start, to, func(g *graph.Graph) { edges = len(g.Edges) }, func(s *Step) bool {
		in := &stretches[(s.Time-from)/length]
		in.Added, in.Removed = in.Added+len(s.Added), in.Removed+len(s.Removed)
		return true
	})
	for i := range stretches {
		edges += stretches[i].Added - stretches[i].Removed
		stretches[i].From, stretches[i].Edges = from+int64(i)*length, edges
	}
	return stretches, err
}
