package web

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/portent-cep/portent/server/internal/access"
)

// TokenProtocol starts the websocket subprotocol that carries a token, for browsers, which cannot set headers.
const TokenProtocol = "bearer."

type callerKey struct{}

// Caller returns who sent a request that has passed Require.
func Caller(r *http.Request) *access.Identity {
	return r.Context().Value(callerKey{}).(*access.Identity)
}

// Actor returns the Caller's name, for the journal and the audit trail.
func Actor(r *http.Request) string { return Caller(r).Name }

// Require lets through the requests of those who have a right.
func (k *Kit) Require(right access.Right) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return k.Handle(func(w http.ResponseWriter, r *http.Request) error {
			who, err := k.identify(r)
			if err != nil {
				return err
			}
			if !who.Role.Has(right) {
				return Errorf(http.StatusForbidden, "forbidden", "this needs the role %s, and the token has the role %s", anyOf(right.Holders()), who.Role)
			}
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, who)))
			return nil
		})
	}
}

func anyOf(roles []access.Role) (text string) {
	for i, role := range roles {
		switch i {
		case 0:
			text = string(role)
		case len(roles) - 1:
			text += fmt.Sprint(" or ", role)
		default:
			text += fmt.Sprint(", ", role)
		}
	}
	return text
}

func (k *Kit) identify(r *http.Request) (*access.Identity, error) {
	token := tokenOf(r)
	if who := k.Keeper.Identify(r.Context(), token); who != nil {
		return who, nil
	}
	if token == "" {
		return nil, Errorf(http.StatusUnauthorized, "unauthorized", `this needs a token, in the header "Authorization: Bearer TOKEN"`)
	}
	return nil, Errorf(http.StatusUnauthorized, "unauthorized", "the token is unknown or has been revoked")
}

func tokenOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	for _, protocol := range websocket.Subprotocols(r) {
		if token, ok := strings.CutPrefix(protocol, TokenProtocol); ok {
			return token
		}
	}
	return ""
}

// RefuseForeign keeps web pages away from a server that needs no token. A page of another
// site gives itself away by its Origin, or by its Host if it has pointed its name at loopback.
func (k *Kit) RefuseForeign(next http.Handler) http.Handler {
	return k.Handle(func(w http.ResponseWriter, r *http.Request) error {
		if k.Keeper.Local() != nil {
			host := &url.URL{Host: r.Host}
			if r.Host != "" && !isLoopback(host) {
				return Errorf(http.StatusForbidden, "foreign-host", "a server without tokens answers only as localhost or a loopback address")
			}
			if text := r.Header.Get("Origin"); text != "" {
				if origin, err := url.Parse(text); err != nil || !isLoopback(origin) || origin.Port() != host.Port() {
					return Errorf(http.StatusForbidden, "foreign-origin", "a server without tokens refuses requests from other sites' pages")
				}
			}
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func isLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}
