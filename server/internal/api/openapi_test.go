package api

import (
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"
)

var described = sync.OnceValue(func() *openapi3.T {
	openapi3filter.RegisterBodyDecoder("text/html", openapi3filter.PlainBodyDecoder)
	return must(openapi3.NewLoader().LoadFromData(description()))
})

// validate holds an answer against its operation, or against the form of a problem if it has none.
func (s *server) validate(r *http.Request, a answer) {
	s.t.Helper()
	pattern := s.router.Find(chi.NewRouteContext(), r.Method, r.URL.EscapedPath())
	path := described().Paths.Value(pattern)
	if path == nil {
		if a.status >= http.StatusBadRequest {
			var problem any
			a.into(&problem)
			check(described().Components.Schemas["Problem"].Value.VisitJSON(problem))
		}
		return
	}
	route := &routers.Route{Spec: described(), Path: pattern, PathItem: path, Method: r.Method, Operation: path.GetOperation(r.Method)}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: route},
		Status:                 a.status, Header: a.header, Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}
	if err := openapi3filter.ValidateResponse(s.t.Context(), input.SetBodyBytes([]byte(a.body))); err != nil {
		s.t.Errorf("%s: the answer %d is not as described: %v", a.call, a.status, err)
	}
}

func TestTheDocumentIsValidAndServed(t *testing.T) {
	if err := described().Validate(t.Context()); err != nil {
		t.Error(err)
	}
	equal(t, newServer(t, setup{}).do("GET /api/v1/openapi.json", "").is(http.StatusOK).body, string(description()))
}

func TestTheDocumentHasExactlyTheRoutes(t *testing.T) {
	s := newServer(t, setup{})
	served, documented := map[string][]string{}, map[string][]string{}
	check(chi.Walk(s.router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		served[method+" "+pattern] = nil
		return nil
	}))
	for _, r := range s.routes() {
		served[r.method+" "+r.pattern] = slices.Sorted(slices.Values(r.parameters))
	}
	for name, operation := range operations() {
		documented[name] = nil
		for _, p := range operation.Parameters {
			if p.Value.In == "query" {
				documented[name] = append(documented[name], p.Value.Name)
			}
		}
		slices.Sort(documented[name])
	}
	equal(t, documented, served)
}

func TestTheManualListsEveryRouteAndProblem(t *testing.T) {
	var manual string
	for _, page := range must(filepath.Glob("../../../docs/*.md")) {
		manual += readFile(page)
	}
	for _, name := range slices.Sorted(maps.Keys(operations())) {
		if name = strings.Replace(name, prefix, "", 1); !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("the manual lacks `%s`", name)
		}
	}
	for _, code := range described().Components.Schemas["Problem"].Value.Properties["code"].Value.Enum {
		if !strings.Contains(manual, "`"+code.(string)+"`") {
			t.Errorf("the manual lacks `%s`", code)
		}
	}
}

func operations() map[string]*openapi3.Operation {
	all := map[string]*openapi3.Operation{}
	for pattern, path := range described().Paths.Map() {
		for method, operation := range path.Operations() {
			all[method+" "+pattern] = operation
		}
	}
	return all
}
