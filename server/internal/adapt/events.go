package adapt

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/live"
)

// maxWaiting bounds the events for a network that is too slow to take them. Past it, readings are left out, and past twice that notices too.
const maxWaiting = 1 << 20

// tell ends a step. It passes the readings and the notices to each network that declares their types.
func (l *Loop) tell(ctx context.Context, networks []*live.Network) {
	for _, n := range networks {
		to := l.watched[n]
		types := &to.network().Types
		listens := false
		for name := range model.ServerEvents {
			listens = listens || types.Lookup(name) != nil
		}
		if !listens || n.Unavailable() != nil {
			continue
		}
		for _, about := range networks {
			to.hear(l.watched[about])
		}
		l.post(ctx, n)
	}
	for _, n := range networks {
		w := l.watched[n]
		for _, notice := range w.notices {
			if notice.Kind != action && notice.Kind != advice {
				w.timeline = keep(w.timeline, notice, maxTimeline)
			}
			if notice.Kind == breach {
				l.log.Warn(notice.What, "network", w.name, "figures", notice.Why)
			}
		}
		w.notices = nil
	}
}

func (w *watched) hear(about *watched) {
	types := &w.network().Types
	for i := 0; len(w.waiting) < 2*maxWaiting && i < len(about.notices); i++ {
		n := about.notices[i]
		w.add(types.Lookup(model.NoticeEvent), n, map[string]any{"network": about.name, "value": n.value, "limit": n.limit})
	}
	if len(w.waiting) < maxWaiting {
		w.add(types.Lookup(model.ReadingEvent), about.Reading, map[string]any{"network": about.name})
	}
	for i, t := 0, types.Lookup(model.RuleReadingEvent); t != nil && len(w.waiting) < maxWaiting && i < len(about.rules); i++ {
		w.add(t, about.rules[i], map[string]any{"network": about.name, "rule": about.monitor.names[i]})
	}
}

// add writes an event with those of a struct's members, and of some more, that its type declares. The type may be nil.
func (w *watched) add(t *event.Type, figures any, members map[string]any) {
	if t == nil {
		return
	}
	text, _ := json.Marshal(figures) // They are finite.
	_ = json.Unmarshal(text, &members)
	maps.DeleteFunc(members, func(name string, _ any) bool {
		_, declared := t.Slot(name)
		return !declared
	})
	members["Name"] = t.Name
	text, _ = json.Marshal(members)
	w.waiting = append(append(w.waiting, text...), '\n')
}

func (l *Loop) post(ctx context.Context, n *live.Network) {
	w := l.watched[n]
	if w.posting || len(w.waiting) == 0 {
		return
	}
	batch := live.Batch{Body: w.waiting, Options: source.Options{Format: "jsonl"}, Source: actor}
	w.posting, w.waiting = true, nil
	l.working.Go(func() {
		if _, err := n.Post(ctx, batch); err != nil && ctx.Err() == nil && !errors.Is(err, live.ErrClosing) {
			l.log.Warn("cannot give a network the server's readings", "network", n.Name(), "error", err)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		w.posting = false
	})
}
