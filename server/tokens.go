package server

import (
	"context"
	"errors"
	"time"

	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/store"
)

// Tokens administers those of a server, which may be running: it sees a change within a second.
type Tokens struct {
	// Data and Postgres are those of the server's Config.
	Data, Postgres string
	// OnNewFolder, if set, is called when Create has made the data folder, whose path may have been mistyped.
	OnNewFolder func()
}

// Token describes a token. Its text is stored nowhere.
type Token struct {
	Name, Role string
	Created    time.Time
}

// Create returns the text of a new token. The role is producer, viewer, operator or admin.
func (t Tokens) Create(ctx context.Context, name, role string) (text string, err error) {
	if err := access.Check(name, access.Role(role)); err != nil {
		return "", configError{err}
	}
	err = t.use(ctx, t.peekOrMake, func(s *store.Store) error {
		text, err = access.Create(ctx, s, name, access.Role(role), access.CommandLine)
		return err
	})
	return text, err
}

// List returns them by name.
func (t Tokens) List(ctx context.Context) (tokens []Token, err error) {
	err = t.use(ctx, folder.PeekExisting, func(s *store.Store) error {
		stored, err := s.Tokens(ctx)
		for _, token := range stored {
			tokens = append(tokens, Token{token.Name, token.Role, token.Created})
		}
		return err
	})
	return tokens, err
}

// Revoke deletes a token, which also ends its websockets.
func (t Tokens) Revoke(ctx context.Context, name string) error {
	return t.use(ctx, folder.PeekExisting, func(s *store.Store) error { return access.Revoke(ctx, s, name, access.CommandLine) })
}

func (t Tokens) use(ctx context.Context, peek func(string) (*folder.Folder, error), do func(*store.Store) error) (err error) {
	s, err := t.open(ctx, peek)
	if err != nil {
		return err
	}
	return errors.Join(do(s), s.Close())
}

func (t Tokens) open(ctx context.Context, peek func(string) (*folder.Folder, error)) (*store.Store, error) {
	if t.Postgres != "" {
		return store.OpenPostgres(ctx, t.Postgres)
	}
	data, err := peek(t.Data)
	if err != nil {
		return nil, err
	}
	s, err := openOwnStore(ctx, data, "", false)
	if err != nil {
		return nil, err
	}
	if err = s.Claim(ctx, data.ID); err == nil {
		err = data.NoteStore(folder.SQLite)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (t Tokens) peekOrMake(path string) (*folder.Folder, error) {
	if data, err := folder.PeekExisting(path); err == nil {
		return data, nil
	}
	data, err := folder.Peek(path)
	if err == nil && t.OnNewFolder != nil {
		t.OnNewFolder()
	}
	return data, err
}
