package api

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/portent-cep/portent/server/internal/access"
)

const (
	rootToken = "the-startup-token"
	asRoot    = "Authorization: Bearer " + rootToken
)

func (s *server) newToken(name, role string) string {
	s.t.Helper()
	var made struct{ Token string }
	s.do("POST /api/v1/tokens", fmt.Sprintf(`{"name": %q, "role": %q}`, name, role), asRoot).is(http.StatusCreated).into(&made)
	return made.Token
}

// The document says who may do what, and the router decides it from its own table.
func TestEachRoleReachesExactlyTheRoutesThatTheDocumentSays(t *testing.T) {
	s := newServer(t, setup{token: rootToken})
	tokens := map[string]string{}
	for _, role := range []string{"producer", "viewer", "operator", "admin"} {
		tokens[role] = s.newToken(role, role)
	}
	reached := map[string]int{}
	for name, operation := range operations() {
		call := strings.NewReplacer("{name}", "none", "{version}", "1", "{token}", "none").Replace(name)
		roles, guarded := operation.Extensions["x-roles"].([]any)
		if !guarded {
			s.do(call, "").is(http.StatusOK)
			continue
		}
		refused := s.do(call, "").fails(401, "unauthorized", `this needs a token, in the header "Authorization: Bearer TOKEN"`)
		equal(t, refused.header.Get("WWW-Authenticate"), `Bearer realm="portent"`)
		for role, token := range tokens {
			a := s.do(call, "", "Authorization: Bearer "+token)
			if allowed := slices.Contains(roles, any(role)); a.status == http.StatusUnauthorized || allowed == (a.status == http.StatusForbidden) {
				t.Errorf("%s as %s: %s", name, role, a.body)
			} else if allowed {
				reached[role]++
			}
		}
	}
	equal(t, reached, map[string]int{"producer": 2, "viewer": 42, "operator": 60, "admin": 65})
	s.do("PUT "+orders, "", "Authorization: bearer "+tokens["viewer"]).
		fails(403, "forbidden", "this needs the role operator or admin, and the token has the role viewer")
	s.do("GET /api/v1/whoami?token="+rootToken, "").is(http.StatusUnauthorized)
}

func TestTokensAreMadeListedRevokedAndAudited(t *testing.T) {
	s := withOrders(t, setup{token: rootToken})
	token := s.newToken("till-7", "producer")
	as := "Authorization: Bearer " + token
	s.do("GET /api/v1/whoami", "", as).has(`{"name": "till-7", "role": "producer"}`)
	s.do("POST "+orders+"/events", "null", as)
	s.do("GET "+orders+"/refusals", "", asRoot).has(`{"refusals": [{"source": "till-7"}]}`)
	list := s.do("GET /api/v1/tokens", "", asRoot).has(`{"tokens": [{"name": "till-7", "role": "producer"}]}`)

	create := func(body string) answer { return s.do("POST /api/v1/tokens", body, asRoot) }
	create(`{"name": "till-7", "role": "admin"}`).fails(409, "token-exists", "a token of that name exists; revoke it first, or choose another name")
	create(`{"name": "x", "role": "boss"}`).fails(400, "bad-request", `there is no role "boss"; choose producer, viewer, operator or admin`)
	create(`{"name": "local", "role": "admin"}`).fails(400, "bad-request", `the name "local" is reserved`)

	s.do("DELETE /api/v1/tokens/till-7", "", asRoot).is(http.StatusNoContent)
	s.do("GET /api/v1/whoami", "", as).fails(401, "unauthorized", "the token is unknown or has been revoked")
	s.do("DELETE /api/v1/tokens/till-7", "", asRoot).fails(404, "not-found", "there is no token of that name")
	audit := s.do("GET /api/v1/audit?after=1", "", asRoot).has(`{"acts": [
		{"actor": "startup-token", "action": "create token", "detail": "till-7, as producer"}, {"action": "revoke token", "detail": "till-7"}]}`)
	if text := list.body + audit.body + s.log.String(); strings.Contains(text, token) || strings.Contains(text, rootToken) {
		t.Errorf("a token was shown:\n%s", text)
	}
}

func TestWithoutTokensOnlyTheServersOwnPagesGetIn(t *testing.T) {
	s := newServer(t, setup{})
	const call = "GET /api/v1/whoami"
	port := ":" + must(url.Parse(s.url)).Port()
	for _, header := range []string{"Host: LocalHost" + port, "Host: [::1]:9", "Origin: " + s.url, "Origin: http://localhost" + port} {
		s.do(call, "", header).has(`{"name": "local", "role": "admin"}`)
	}
	for _, host := range []string{"site.example" + port, "localhost.example", "127.0.0.1.example"} {
		s.do(call, "", "Host: "+host).fails(403, "foreign-host", "a server without tokens answers only as localhost or a loopback address")
	}
	for _, origin := range []string{"https://site.example" + port, "null", "http://localhost:1", "::"} {
		s.do("PUT "+orders, ordersRules(), "Origin: "+origin).fails(403, "foreign-origin", "a server without tokens refuses requests from other sites' pages")
	}

	token := must(access.Create(t.Context(), s.config.Store, "ann", access.Viewer, access.CommandLine))
	s.kit.Keeper.CatchUp(t.Context())
	s.do(call, "").is(http.StatusUnauthorized)
	s.do(call, "", "Authorization: Bearer "+token, "Host: portent.example", "Origin: https://site.example").has(`{"name": "ann"}`)
}

func TestStrayRequestsAndPanicsGetProblems(t *testing.T) {
	s := newServer(t, setup{mount: func(r chi.Router) {
		r.Get("/panic", func(http.ResponseWriter, *http.Request) { panic("card-4711") })
	}})
	s.do("GET /api/v2", "").fails(404, "not-found", "there is no such route; /api/v1/openapi.json lists them")
	equal(t, s.do("POST "+orders, "").fails(405, "method-not-allowed", "this route takes GET, PUT, DELETE").header.Get("Allow"), "GET, PUT, DELETE")
	s.do("BREW "+orders, "").is(http.StatusMethodNotAllowed)
	s.do("GET /panic", "").fails(500, "internal", "the server has failed; its log has the cause")
	equal(t, s.do("HEAD /healthz", "").is(http.StatusOK).body, "")
	if log := s.log.String(); strings.Contains(log, "card-4711") || !strings.Contains(log, "access_test.go") {
		t.Errorf("the log should have the panic's place, but not its value:\n%s", log)
	}
}
