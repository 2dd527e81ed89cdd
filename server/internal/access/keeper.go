package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/server/internal/store"
)

const (
	// The tokens are read every pollEvery, and sooner when someone waits, but never within pollGap of the last time.
	pollEvery   = 500 * time.Millisecond
	pollGap     = 100 * time.Millisecond
	pollTimeout = 5 * time.Second
	// catchUpTimeout bounds what a slow store adds to a request.
	catchUpTimeout = time.Second
)

// ErrExposed refuses to start a server that anyone on the network could use.
var ErrExposed = errors.New(`an address other than loopback needs a token; give --token, or make one with "portent token create"`)

// Identity is a caller.
type Identity struct {
	Name string
	Role Role

	revoked chan struct{}
}

func newIdentity(name string, role Role) *Identity {
	return &Identity{name, role, make(chan struct{})}
}

// Revoked is closed when the caller would no longer be let in.
func (i *Identity) Revoked() <-chan struct{} { return i.revoked }

// Lister is the store.
type Lister interface {
	Tokens(context.Context) ([]store.Token, error)
}

// Keeper has a copy of the tokens in memory, which follows the store. It is safe for concurrent use.
type Keeper struct {
	store Lister
	log   *slog.Logger
	known atomic.Pointer[known]
	hurry chan struct{}
	// stray is the hash of the last token that waited for a poll, so that a client with a useless one waits only once.
	stray atomic.Value

	mu sync.Mutex
	// polled is closed when a poll that has not yet begun has ended.
	polled chan struct{}
}

// known never changes. Looking up a hash takes a time that tells nothing of a token.
type known struct {
	byHash map[string]*Identity
	// local is nil once a token is needed. That lasts until the next start, so that revoking never opens a server.
	local *Identity
	err   error
}

// NewKeeper reads the tokens. The startup token, if not empty, is an admin's that is not stored.
func NewKeeper(ctx context.Context, s Lister, startup string, loopback bool, log *slog.Logger) (*Keeper, error) {
	k := &Keeper{store: s, log: log, hurry: make(chan struct{}, 1), polled: make(chan struct{})}
	first := &known{local: newIdentity(Local, Admin)}
	if startup != "" {
		first = &known{byHash: map[string]*Identity{hashOf(startup): newIdentity(Startup, Admin)}}
	}
	tokens, err := s.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	if k.known.Store(first); !loopback && startup == "" && len(tokens) == 0 {
		return nil, ErrExposed
	}
	k.adopt(tokens)
	return k, nil
}

func hashOf(token string) string {
	hash := sha256.Sum256([]byte(token))
	return string(hash[:])
}

// Local returns the identity of every caller while the server needs no token, and otherwise nil.
func (k *Keeper) Local() *Identity { return k.known.Load().local }

// Identify returns a token's holder, and otherwise Local. The token may be empty.
// One works as soon as it is stored, since an unknown one waits for a poll.
func (k *Keeper) Identify(ctx context.Context, token string) *Identity {
	hash := hashOf(token)
	if who := k.known.Load().byHash[hash]; who != nil {
		return who
	}
	if token != "" && k.stray.Load() != hash {
		k.CatchUp(ctx)
		k.stray.Store(hash)
	}
	known := k.known.Load()
	return cmp.Or(known.byHash[hash], known.local)
}

// StoreError is that of the last poll. Meanwhile the tokens that were last read hold.
func (k *Keeper) StoreError() error { return k.known.Load().err }

// CatchUp waits, for a second at most, until all earlier changes of the tokens are in force.
func (k *Keeper) CatchUp(ctx context.Context) {
	k.mu.Lock()
	polled := k.polled
	k.mu.Unlock()
	select {
	case k.hurry <- struct{}{}:
	default:
	}
	select {
	case <-polled:
	case <-ctx.Done():
	case <-time.After(catchUpTimeout):
	}
}

// Run follows the store until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	for {
		select {
		case <-time.After(pollEvery - pollGap):
		case <-k.hurry:
		case <-ctx.Done():
			return
		}
		k.poll(ctx)
		select {
		case <-time.After(pollGap):
		case <-ctx.Done():
		}
	}
}

func (k *Keeper) poll(ctx context.Context) {
	k.mu.Lock()
	defer close(k.polled)
	k.polled = make(chan struct{})
	k.mu.Unlock()

	limited, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	tokens, err := k.store.Tokens(limited)
	before := k.known.Load()
	switch {
	case ctx.Err() != nil:
	case err != nil:
		if k.known.Store(&known{before.byHash, before.local, err}); before.err == nil {
			k.log.Error("cannot read the tokens; those last read hold", "error", err)
		}
	default:
		if k.adopt(tokens); before.err != nil {
			k.log.Info("can read the tokens again")
		}
		if len(before.byHash) > 0 && len(k.known.Load().byHash) == 0 {
			k.log.Warn(`the last token was revoked, so nobody can get in; make one with "portent token create"`)
		}
	}
}

func (k *Keeper) adopt(tokens []store.Token) {
	before, now := k.known.Load(), &known{byHash: map[string]*Identity{}}
	for hash, who := range before.byHash {
		if who.Name == Startup {
			now.byHash[hash] = who
		}
	}
	for _, t := range tokens {
		who := before.byHash[string(t.Hash)]
		if who == nil {
			who = newIdentity(t.Name, Role(t.Role))
		}
		now.byHash[string(t.Hash)] = who
	}
	if len(now.byHash) == 0 {
		now.local = before.local
	}
	k.known.Store(now)
	for hash, who := range before.byHash {
		if now.byHash[hash] == nil {
			close(who.revoked)
		}
	}
	if before.local != now.local {
		close(before.local.revoked)
	}
}
