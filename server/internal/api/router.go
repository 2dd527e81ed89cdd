package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/portent-cep/portent/server/internal/web"
)

// RequestTimeout bounds a request from its headers to its answer. A websocket outlives it.
const RequestTimeout = time.Minute

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// newRouter has what a server answers both before and after it is ready.
func newRouter(kit *web.Kit, observe Observer) *chi.Mux {
	router := chi.NewRouter()
	router.Use(watch(kit, observe), prepare, kit.RefuseForeign)
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { writeText(w, "ok\n") })
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		web.Errorf(http.StatusNotFound, "not-found", "there is no such route; %s/openapi.json lists them", prefix).Write(w)
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		allowed := strings.Join(slices.DeleteFunc(slices.Clone(methods), func(method string) bool {
			return !router.Match(chi.NewRouteContext(), method, r.URL.EscapedPath())
		}), ", ")
		w.Header().Set("Allow", allowed)
		web.Errorf(http.StatusMethodNotAllowed, "method-not-allowed", "this route takes %s", cmp.Or(allowed, "no method")).Write(w)
	})
	return router
}

// Starting answers /healthz, and all else with 503.
func Starting(kit *web.Kit, observe Observer) http.Handler {
	router := newRouter(kit, observe)
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		web.Errorf(http.StatusServiceUnavailable, "starting", "the server is recovering its networks").Write(w)
	})
	return router
}

func prepare(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		routing := chi.RouteContext(r.Context())
		if routing.RoutePath = r.URL.EscapedPath(); r.Method == http.MethodHead {
			routing.RouteMethod = http.MethodGet
		}
		ctx, cancel := context.WithTimeout(r.Context(), RequestTimeout)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// watch reports each answer, and makes one of a panic. It logs nothing that the client chose.
func watch(kit *web.Kit, observe Observer) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
			w, began := middleware.NewWrapResponseWriter(plain, r.ProtoMajor), time.Now()
			defer func() {
				method, route, status := r.Method, cmp.Or(web.Route(r), "other"), w.Status()
				if !slices.Contains(methods, method) && method != http.MethodHead {
					method = "other"
				}
				cause := recover()
				// The relay to another server aborts an answer that breaks off.
				if cause != nil && cause != any(http.ErrAbortHandler) {
					kit.Log.Error("a request panicked", "method", method, "route", route, "cause", describePanic(cause), "stack", string(debug.Stack()))
				}
				switch {
				case cause != nil && status != 0:
					panic(http.ErrAbortHandler) // so that half an answer does not pass for a whole one
				case cause != nil:
					web.Internal().Write(w)
				case status == 0 && r.Header.Get("Upgrade") != "":
					status = http.StatusSwitchingProtocols
				}
				status, took := cmp.Or(status, w.Status(), http.StatusOK), time.Since(began)
				observe(method, route, status, took)
				kit.Log.Debug("request", "method", method, "route", route, "status", status, "took", took)
			}()
			next.ServeHTTP(w, r)
		})
	}
}

// describePanic gives only the type of a value that might quote an event.
func describePanic(cause any) string {
	if err, ok := cause.(runtime.Error); ok {
		return err.Error()
	}
	return fmt.Sprintf("a value of type %T", cause)
}
