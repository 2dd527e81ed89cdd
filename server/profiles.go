package server

import (
	"context"
	"sync"

	"github.com/portent-cep/portent/internal/profile"
	"github.com/portent-cep/portent/server/internal/adapt"
	"github.com/portent-cep/portent/server/internal/store"
)

// KeepProfiles is for Portent's own commands, and no other program can call it. It adds
// what a book has learnt to the store of a server, which may be running and follows within a minute.
func KeepProfiles(ctx context.Context, data, postgres string, book *profile.Book) error {
	place := Tokens{Data: data, Postgres: postgres}
	return place.use(ctx, place.peekOrMake, func(s *store.Store) error { return adapt.ExchangeProfiles(ctx, s, book, new(sync.Mutex)) })
}
