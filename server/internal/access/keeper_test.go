package access

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portent-cep/portent/server/internal/store"
)

// shelf stands in for the store, so that time can be made up and queries counted.
type shelf struct {
	mu      sync.Mutex
	tokens  []store.Token
	err     error
	queries int
}

func (s *shelf) Tokens(context.Context) ([]store.Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queries++
	return s.tokens, s.err
}

// hold gives each token its name as its text.
func (s *shelf) hold(err error, names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens, s.err = nil, err
	for _, name := range names {
		s.tokens = append(s.tokens, store.Token{Name: name, Role: string(Viewer), Hash: []byte(hashOf(name))})
	}
}

func running(t *testing.T, s *shelf, startup string, loopback bool) *Keeper {
	t.Helper()
	k, err := NewKeeper(t.Context(), s, startup, loopback, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	go k.Run(t.Context())
	return k
}

func isRevoked(who *Identity) bool {
	select {
	case <-who.Revoked():
		return true
	default:
		return false
	}
}

func TestAnExposedServerNeedsAToken(t *testing.T) {
	if _, err := NewKeeper(t.Context(), &shelf{}, "", false, nil); !errors.Is(err, ErrExposed) {
		t.Errorf("got %v", err)
	}
}

func TestRevokingTheLastTokenOpensNothing(t *testing.T) {
	for _, loopback := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			s := &shelf{}
			s.hold(nil, "ann")
			k := running(t, s, "", loopback)
			ann := k.Identify(t.Context(), "ann")
			s.hold(nil)
			time.Sleep(time.Second)
			if !isRevoked(ann) || k.Identify(t.Context(), "ann") != nil || k.Local() != nil || k.Identify(t.Context(), "") != nil {
				t.Error("someone can still get in")
			}
		})
	}
}

func TestANewTokenWorksAtOnceAndLeavesOthersAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &shelf{}
		s.hold(nil, "ann")
		k := running(t, s, "root", false)
		ann, root := k.Identify(t.Context(), "ann"), k.Identify(t.Context(), "root")
		s.hold(nil, "ann", "bob")
		if k.Identify(t.Context(), "bob") == nil || isRevoked(ann) || isRevoked(root) || root.Role != Admin {
			t.Error("all three should be let in")
		}
	})
}

func TestAnOpenServerKnowsItsFirstTokenAtOnceAndIgnoresAStrayOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &shelf{}
		k := running(t, s, "", true)
		local, began := k.Identify(t.Context(), "stray"), time.Now()
		if local.Name != Local || k.Identify(t.Context(), "stray") != local || k.Identify(t.Context(), "") != local || time.Since(began) > 0 {
			t.Error("all should be let in, without another wait")
		}
		s.hold(nil, "ann")
		if k.Identify(t.Context(), "ann").Name != "ann" || !isRevoked(local) || k.Identify(t.Context(), "stray") != nil {
			t.Error("only ann should be let in")
		}
	})
}

func TestTheLastTokensHoldWhileTheStoreIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &shelf{}
		s.hold(nil, "ann")
		k := running(t, s, "", true)
		s.hold(errors.New("down"))
		if time.Sleep(time.Second); k.StoreError() == nil || k.Identify(t.Context(), "ann") == nil || k.Local() != nil {
			t.Error("the failure should show, and change nothing else")
		}
		s.hold(nil, "ann")
		if time.Sleep(time.Second); k.StoreError() != nil {
			t.Error("the failure still shows")
		}
	})
}

func TestRequestsDoNotBecomeQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &shelf{}
		k := running(t, s, "root", false)
		var callers sync.WaitGroup
		for i := range 1000 {
			callers.Go(func() {
				time.Sleep(time.Duration(i) * time.Millisecond)
				k.Identify(t.Context(), "root")
				k.Identify(t.Context(), fmt.Sprint("mistyped", i))
			})
		}
		callers.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.queries > 13 {
			t.Errorf("a second of requests made %d queries", s.queries)
		}
	})
}
