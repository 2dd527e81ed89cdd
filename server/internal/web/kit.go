package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"syscall"

	"github.com/go-chi/chi/v5"

	"github.com/portent-cep/portent/server/internal/access"
)

// Kit is one server's guard and its room for bodies. It is safe for concurrent use.
type Kit struct {
	Keeper *access.Keeper
	Log    *slog.Logger
	// Small bodies have a room of their own, so that they never wait behind large ones.
	small, large *room
}

// NewKit returns a kit with all its room free.
func NewKit(keeper *access.Keeper, log *slog.Logger) *Kit {
	return &Kit{Keeper: keeper, Log: log, small: newRoom(smallRoom), large: newRoom(largeRoom)}
}

// Handle answers a handler's error with its problem.
func (k *Kit) Handle(handler func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := handler(w, r)
		if err == nil {
			return
		}
		p := ProblemOf(err)
		if p == nil {
			p = Internal()
		}
		if p.Status >= http.StatusInternalServerError {
			level := slog.LevelDebug
			if p.Status != http.StatusServiceUnavailable {
				level = slog.LevelError
			}
			k.Log.Log(r.Context(), level, "a request failed", "method", r.Method, "route", Route(r), "error", err)
		}
		p.Write(w)
	}
}

// causeOf gives the system's own words, such as "no space left on device", without the file's name.
func causeOf(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return ": " + errno.Error()
	}
	return ""
}

// Route returns the pattern that a request matched, which unlike its URL is safe to log.
func Route(r *http.Request) string { return chi.RouteContext(r.Context()).RoutePattern() }

// Param returns a parameter of the path. The router matches the escaped path, so that a name may hold any character.
func Param(r *http.Request, name string) string {
	escaped := chi.URLParam(r, name)
	if text, err := url.PathUnescape(escaped); err == nil {
		return text
	}
	return escaped
}

// Write answers with a body.
func Write(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // there is nobody to tell that the client has gone
}

// JSON answers with a value. It returns nil, for a handler to return.
func JSON(w http.ResponseWriter, status int, value any) error {
	Write(w, status, "application/json", encode(value))
	return nil
}

func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // answers are only text, finite numbers and lists of them
	}
	return text.Bytes()
}
