// Package adapt keeps networks within their service levels. Once a second it reads each network, learns what its
// work costs, estimates how it will fare, and turns its dials: as little as it must, and back when it can.
//
// A turn is an entry of the network's journal, so nothing here is needed for a replay, and all of it may be
// lost but the profiles. The planner is a function of its samples; only this file and events.go act or read a clock.
package adapt

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/portent-cep/portent/internal/profile"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

const (
	actor = access.Server
	// advised is the audit trail's action for advice, which is repeated there only after adviceRests.
	advised     = "advise"
	adviceRests = time.Minute
	saveEvery   = time.Minute
	maxTimeline = 200
)

// Loop watches a registry's networks. It is safe for concurrent use.
type Loop struct {
	networks *live.Registry
	log      *slog.Logger
	// working has the turns, the events and the saves that are under way. None may hold up the readings.
	working sync.WaitGroup

	mu       sync.Mutex
	profiles profile.Book
	watched  map[*live.Network]*watched
}

// watched is one network.
type watched struct {
	*subject
	monitor monitor
	// steering and posting are set while a turn or some events wait for the network.
	steering, posting bool
	// timeline has the notices that are not in the audit trail, and waiting the events that have yet to be posted.
	timeline []Notice
	waiting  []byte
	// advice is what the planner would turn, and lastAdvice the last that went into the audit trail.
	advice     map[string]string
	lastAdvice Notice
	trail      trail
}

// New returns a loop that has seen nothing.
func New(networks *live.Registry, log *slog.Logger) *Loop {
	return &Loop{networks: networks, log: log, watched: map[*live.Network]*watched{}}
}

// Run works until ctx ends.
func (l *Loop) Run(ctx context.Context) {
	l.keepProfiles(ctx)
	beat, save := time.Tick(interval), time.Tick(saveEvery)
	for {
		select {
		case <-beat:
			l.step(ctx, time.Now())
		case <-save:
			l.working.Go(func() { l.keepProfiles(ctx) })
		case <-ctx.Done():
			l.working.Wait()
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
			defer cancel()
			l.keepProfiles(last)
			return
		}
	}
}

func (l *Loop) step(ctx context.Context, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	networks, owners := l.networks.List(), map[*subject]*live.Network{}
	maps.DeleteFunc(l.watched, func(n *live.Network, _ *watched) bool { return !slices.Contains(networks, n) })
	var subjects []*subject
	for _, n := range networks {
		w, status := l.of(n), n.Status()
		next := w.monitor.read(now, n.Measure(now), &status, n.Steering())
		w.observe(&next)
		w.monitor.readings, w.advice = keep(w.monitor.readings, next.Reading, history), nil
		if !w.steering && status.State == "running" {
			subjects, owners[w.subject] = append(subjects, w.subject), n
		}
	}
	for _, p := range decide(subjects) {
		if n := owners[p.subject]; p.service().Advises {
			l.advise(ctx, n, p)
		} else {
			l.steer(ctx, n, p)
		}
	}
	l.tell(ctx, networks)
}

func (l *Loop) of(n *live.Network) *watched {
	if l.watched[n] == nil {
		l.watched[n] = &watched{subject: newSubject(n.Name(), &l.profiles, runtime.GOMAXPROCS(0))}
	}
	return l.watched[n]
}

func (l *Loop) steer(ctx context.Context, n *live.Network, p *plan) {
	w, turn := l.watched[n], live.Turn{Dials: p.turns(), Actor: actor, Why: p.why, Base: p.Rules.Version}
	w.steering, w.outlook = true, "It waits for the last change to settle."
	what := turn.Describe(p.network())
	l.working.Go(func() {
		err := n.Steer(ctx, turn)
		l.mu.Lock()
		defer l.mu.Unlock()
		if w.steering = false; err == nil {
			w.notice(action, strain{}, what, turn.Why)
			l.log.Info("adapted a network", "network", n.Name(), "action", what, "reason", turn.Why)
		} else if w.trial = nil; ctx.Err() == nil && !errors.Is(err, live.ErrClosing) {
			l.log.Warn("cannot adapt a network", "network", n.Name(), "action", what, "error", err)
		}
	})
}

func (l *Loop) advise(ctx context.Context, n *live.Network, p *plan) {
	w := l.watched[n]
	w.advice = p.turns()
	what := live.Turn{Dials: w.advice}.Describe(p.network())
	w.outlook = "It would " + what + ", because " + p.why + "."
	if since := p.Time.Sub(w.lastAdvice.Time); since < adviceRests && (what == w.lastAdvice.What || since < p.calmNeeded()) {
		return
	}
	w.notice(advice, strain{}, what, p.why)
	w.lastAdvice = Notice{Time: p.Time, What: what}
	act := store.Act{Time: p.Time, Actor: actor, Action: advised, Network: n.Name(), Detail: live.Reasoned(what, p.why)}
	l.working.Go(func() {
		if err := l.networks.Store().Record(ctx, act); err != nil && ctx.Err() == nil {
			l.log.Warn("cannot put advice in the audit trail", "network", n.Name(), "error", err)
		}
	})
}

// keepProfiles exchanges them with the store, where "portent profile" and other servers leave theirs too.
func (l *Loop) keepProfiles(ctx context.Context) {
	if err := ExchangeProfiles(ctx, l.networks.Store(), &l.profiles, &l.mu); err != nil && ctx.Err() == nil {
		l.log.Warn("cannot keep the profiles in the store", "error", err)
	}
}

// ExchangeProfiles merges the stored profiles of machines like this one into a book, which a lock guards, and stores the result.
func ExchangeProfiles(ctx context.Context, s *store.Store, book *profile.Book, lock sync.Locker) error {
	const sort = "profiles"
	machine := strings.Join([]string{runtime.GOARCH, count(float64(runtime.GOMAXPROCS(0))), "cores"}, " ")
	stored, err := s.Document(ctx, sort, machine)
	if errors.Is(err, store.ErrNotFound) {
		stored, err = new(profile.Book).Bytes(), nil
	}
	if err != nil {
		return err
	}
	lock.Lock()
	err = book.Merge(stored)
	merged := book.Bytes()
	lock.Unlock()
	if err != nil || slices.Equal(merged, stored) {
		return err
	}
	return s.KeepDocument(ctx, sort, machine, merged)
}
