package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/portent-cep/portent/server/internal/store"
)

// The actors that are no stored token. No token may have their names, so the audit trail is never in doubt.
const (
	// Local is any caller of a server that needs no token.
	Local = "local"
	// Startup holds the token that the server was started with.
	Startup     = "startup-token"
	CommandLine = "command-line"
	Server      = "server"
)

// The reasons for which a change of tokens may be turned down, besides an InvalidError.
var (
	ErrTaken   = errors.New("a token of that name exists; revoke it first, or choose another name")
	ErrNoToken = errors.New("there is no token of that name")
)

// InvalidError refuses a token's name or role.
type InvalidError string

func (e InvalidError) Error() string { return string(e) }

var tokenName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@-]*$`)

// Check refuses a name or a role that no token may have.
func Check(name string, role Role) error {
	switch {
	case utf8.RuneCountInString(name) > 64 || !tokenName.MatchString(name):
		return InvalidError("a token's name must be 1 to 64 letters, digits and . _ @ -, and start with a letter or a digit")
	case slices.Contains([]string{Local, Startup, CommandLine, Server}, name):
		return InvalidError(fmt.Sprintf("the name %q is reserved", name))
	}
	return role.check()
}

// Create stores a new token and returns its text, which nothing can give again.
func Create(ctx context.Context, s *store.Store, name string, role Role, actor string) (string, error) {
	if err := Check(name, role); err != nil {
		return "", err
	}
	text, now := "portent_"+rand.Text(), time.Now()
	hash := sha256.Sum256([]byte(text))
	err := s.AddToken(ctx, store.Token{Name: name, Role: string(role), Hash: hash[:], Created: now},
		store.Act{Time: now, Actor: actor, Action: "create token", Detail: fmt.Sprintf("%s, as %s", name, role)})
	switch {
	case errors.Is(err, store.ErrExists):
		return "", ErrTaken
	case err != nil:
		return "", err
	}
	return text, nil
}

// Revoke deletes a token.
func Revoke(ctx context.Context, s *store.Store, name, actor string) error {
	err := s.RevokeToken(ctx, name, store.Act{Time: time.Now(), Actor: actor, Action: "revoke token", Detail: name})
	if errors.Is(err, store.ErrNotFound) {
		return ErrNoToken
	}
	return err
}
