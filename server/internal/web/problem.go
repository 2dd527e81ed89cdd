// Package web has what all of a server's routes share: the guard, the reading of bodies, and the form of answers.
//
//	router.With(kit.Require(access.Post)).Post("/path", kit.Handle(func(w http.ResponseWriter, r *http.Request) error {
//		body, release, err := kit.ReadBody(w, r, web.MaxEvents)
//		if err != nil {
//			return err
//		}
//		defer release()
//		…
//	}))
package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/secret"
	"github.com/portent-cep/portent/server/internal/store"
)

// Problem is an error that a handler answers with, as a document of RFC 9457.
type Problem struct {
	Status int
	// Code tells problems of one status apart, for programs.
	Code, Detail string
	// More, if set, is a struct or a map with further members.
	More any
}

// Errorf returns a Problem.
func Errorf(status int, code, format string, args ...any) *Problem {
	return &Problem{Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// BadRequest returns the Problem of a wrong call.
func BadRequest(format string, args ...any) *Problem {
	return Errorf(http.StatusBadRequest, "bad-request", format, args...)
}

func (p *Problem) Error() string { return p.Detail }

// Internal is the answer to an error that only the log may explain.
func Internal() *Problem {
	return Errorf(http.StatusInternalServerError, "internal", "the server has failed; its log has the cause")
}

var knownErrors = []struct {
	err    error
	status int
	code   string
}{
	{live.ErrNotFound, http.StatusNotFound, "not-found"},
	{live.ErrBadName, http.StatusBadRequest, "bad-request"},
	{live.ErrBadKey, http.StatusBadRequest, "bad-request"},
	{live.ErrCursorAhead, http.StatusBadRequest, "cursor-ahead"},
	{live.ErrTooMany, http.StatusConflict, "too-many-networks"},
	{live.ErrKeyReused, http.StatusUnprocessableEntity, "key-reused"},
	{live.ErrArrivalClock, http.StatusConflict, "arrival-clock"},
	{live.ErrCatchingUp, http.StatusConflict, "conflict"},
	{live.ErrRestarted, http.StatusConflict, "conflict"},
	{live.ErrStopped, http.StatusConflict, "stopped"},
	{live.ErrFailed, http.StatusServiceUnavailable, "failed"},
	{live.ErrMoving, http.StatusServiceUnavailable, "moving"},
	{live.ErrClosing, http.StatusServiceUnavailable, "closing"},
	{live.ErrBusy, http.StatusServiceUnavailable, "behind"},
	{live.ErrReplaying, http.StatusServiceUnavailable, "behind"},
	{live.ErrNoHistory, http.StatusServiceUnavailable, "failed"},
	{live.ErrUndecided, http.StatusServiceUnavailable, "undecided"},
	{live.ErrStoreBehind, http.StatusServiceUnavailable, "behind"},
	{live.ErrNotWritten, http.StatusInsufficientStorage, "not-written"},
	{store.ErrFull, http.StatusInsufficientStorage, "not-written"},
	{store.ErrNotFound, http.StatusNotFound, "not-found"},
	{access.ErrTaken, http.StatusConflict, "token-exists"},
	{access.ErrNoToken, http.StatusNotFound, "not-found"},
}

// ProblemOf returns the answer to an error of the server's packages, or nil for one that is not expected.
// It leaves out the causes that an error is wrapped with: they name the server's files and its database.
func ProblemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if e, ok := errors.AsType[*live.FaultyError](err); ok {
		return &Problem{http.StatusUnprocessableEntity, "faulty-rules", e.Error(), map[string]any{"problems": Findings(e.Problems)}}
	}
	if e, ok := errors.AsType[*live.ConflictError](err); ok {
		return &Problem{http.StatusConflict, "conflict", e.Error(), map[string]any{"version": e.Current}}
	}
	if e, ok := errors.AsType[*live.CatchUpError](err); ok {
		return Errorf(http.StatusUnprocessableEntity, "not-caught-up", "%v", e)
	}
	if e, ok := errors.AsType[*secret.MaskError](err); ok {
		return Errorf(http.StatusUnprocessableEntity, "masked-secret", "%v", e)
	}
	if e, ok := errors.AsType[access.InvalidError](err); ok {
		return BadRequest("%v", e)
	}
	if e, ok := errors.AsType[live.DialError](err); ok {
		return Errorf(http.StatusUnprocessableEntity, "faulty-setting", "%v", e)
	}
	if errors.Is(err, live.ErrLongJump) {
		return Errorf(http.StatusUnprocessableEntity, "long-jump", "%v", err)
	}
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			return Errorf(known.status, known.code, "%v%s", known.err, causeOf(err))
		}
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return Errorf(http.StatusServiceUnavailable, "behind", "the request ran out of time")
	}
	return nil
}

// Finding is an error or a warning about rules, as "portent check --json" prints it.
type Finding struct {
	Severity  string `json:"severity"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndColumn int    `json:"endColumn"`
	Path      string `json:"path"`
	Message   string `json:"message"`
}

// Findings is never nil. It has no excerpts of the source, and so no secrets.
func Findings(problems []epn.Problem) []Finding {
	findings := []Finding{}
	for _, p := range problems {
		findings = append(findings, Finding{p.Severity(), p.Line, p.Column, p.EndColumn, p.Path, secret.MaskMessage(p.Path, p.Message)})
	}
	return findings
}

// Write answers with the problem.
func (p *Problem) Write(w http.ResponseWriter) {
	document := encode(struct {
		Type   string `json:"type"`
		Title  string `json:"title"`
		Status int    `json:"status"`
		Code   string `json:"code"`
		Detail string `json:"detail"`
	}{"about:blank", http.StatusText(p.Status), p.Status, p.Code, p.Detail})
	if more := encode(p.More); p.More != nil && len(more) > len("{}\n") {
		document = append(append(document[:len(document)-len("}\n")], ','), more[1:]...)
	}
	switch p.Status {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="portent"`)
	}
	Write(w, p.Status, "application/problem+json", document)
}
