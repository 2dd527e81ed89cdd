package desk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/store"
)

// The acts. Those that close a case have the names of its states.
const (
	claim    = "claim"
	release  = "release"
	escalate = "escalate"
	reopen   = "reopen"
	note     = "note"
)

// audited has each act's name in the audit trail.
var audited = map[string]string{
	claim: "claim case", release: "release case", escalate: "escalate case", reopen: "reopen case", note: "note on case",
	store.CaseFraud: "close case as fraud", store.CaseGenuine: "close case as genuine",
}

const (
	maxNote = 2000
	// maxNotes bounds a case's history, but for the acts that change its state.
	maxNotes = 1000
)

// Act is what an analyst does to a case.
type Act struct {
	Act string `json:"act"`
	// Version is the one that the analyst saw. A note needs none.
	Version int64  `json:"version"`
	Note    string `json:"note"`
}

// ErrNoCase is the error for a number that the desk lacks.
var ErrNoCase = errors.New("there is no such case")

// InvalidError refuses an act that no case would take.
type InvalidError string

func (e InvalidError) Error() string { return string(e) }

// ConflictError refuses an act that does not fit the case as it is now.
type ConflictError struct {
	reason  string
	Version int64 `json:"version"`
	// By is who changed the case first, or has it. OpenCase is the one that stands in the way of reopening.
	By       string `json:"by,omitempty"`
	OpenCase int64  `json:"openCase,omitempty"`
}

func (e *ConflictError) Error() string { return e.reason }

func (a *Act) check() error {
	switch a.Note = strings.TrimSpace(a.Note); {
	case audited[a.Act] == "":
		return InvalidError(`"act" must be claim, release, escalate, fraud, genuine, reopen or note`)
	case a.Act != note && a.Version < 1:
		return InvalidError(`"version" must be that of the case as you last read it`)
	case a.Note == "" && (a.Act == note || a.Act == escalate || a.Act == reopen):
		return InvalidError(`this act needs a "note"`)
	case utf8.RuneCountInString(a.Note) > maxNote:
		return InvalidError(fmt.Sprintf("a note has at most %d characters", maxNote))
	}
	return nil
}

// Do carries out an act, and records it in the case's history and the audit trail.
func (d *Desk) Do(ctx context.Context, settings *model.Cases, number int64, actor string, a Act) error {
	if err := a.check(); err != nil {
		return err
	}
	secret, _, err := d.store.Begin(ctx)
	if err != nil {
		return err
	}
	var c store.Case
	err = d.store.Write(ctx, func(w *store.DeskWriter) (err error) {
		if c, err = readCase(ctx, w.DeskReader, number); err != nil {
			return err
		}
		if err := admit(ctx, w, &c, actor, a); err != nil {
			return err
		}
		done := store.CaseAct{Time: time.Now().UnixMilli(), Actor: actor, Act: a.Act}
		done.Note = maskNote(a.Note, func(text string) bool { return settings.Masked && subjectOf(secret, text).String() == c.Subject })
		if outcomes[a.Act] != "" && settings.Verdict.Event != "" {
			if done.Token, err = queueVerdict(ctx, w, &c, done); err != nil {
				return err
			}
		}
		return d.record(ctx, w, &c, done, d.Now().UnixMilli())
	})
	if err == nil && a.Act == reopen {
		d.change(func() { d.reopened = append(d.reopened, subject([]byte(c.Subject))) })
		nudge(d.hurry)
	}
	nudge(d.decided)
	return err
}

func readCase(ctx context.Context, r store.DeskReader, number int64) (store.Case, error) {
	c, err := r.Case(ctx, number)
	if errors.Is(err, store.ErrNotFound) {
		err = ErrNoCase
	}
	return c, err
}

var deeds = map[string]string{
	claim: "claimed it", release: "released it", escalate: "escalated it", reopen: "reopened it",
	store.CaseFraud: "closed it as fraud", store.CaseGenuine: "closed it as genuine",
}

// admit says why a case cannot take an act, if so.
func admit(ctx context.Context, w *store.DeskWriter, c *store.Case, actor string, a Act) error {
	refuse := func(by, format string, args ...any) *ConflictError {
		return &ConflictError{reason: fmt.Sprintf(format, args...), Version: c.Version, By: by}
	}
	history, err := w.Acts(ctx, c.Number)
	switch {
	case err != nil:
		return err
	case a.Act == note && len(history) >= maxNotes:
		return refuse("", "the case's history has %d entries, and takes no more notes", maxNotes)
	case a.Act == note:
		return nil
	case a.Version != c.Version:
		for _, last := range slices.Backward(history) {
			if deed := deeds[last.Act]; deed != "" {
				return refuse(last.Actor, "the case has changed since you read it: %s %s", last.Actor, deed)
			}
		}
		return refuse("", "the case has the version %d", c.Version)
	case a.Act == reopen && c.IsOpen():
		return refuse("", "the case is open")
	case a.Act == reopen:
		open, err := w.Cases(ctx, store.CaseQuery{Subjects: []string{c.Subject}, States: store.OpenStates})
		if len(open) == 0 {
			return err
		}
		conflict := refuse("", "case %d is open for the same key; close that first, or work there", open[0].Number)
		conflict.OpenCase = open[0].Number
		return conflict
	case !c.IsOpen():
		return refuse(c.Owner, "%s %s; reopen it first", c.Owner, deeds[c.State])
	case a.Act == claim && c.Owner == actor:
		return refuse(actor, "you have the case already")
	case a.Act != claim && c.Owner != "" && c.Owner != actor:
		return refuse(c.Owner, "%s has the case; claim it to take it over", c.Owner)
	case a.Act == release && c.Owner == "":
		return refuse("", "nobody has the case")
	}
	return nil
}

// record applies an act that has been admitted. The act has the wall time, and now is the network's.
func (d *Desk) record(ctx context.Context, w *store.DeskWriter, c *store.Case, a store.CaseAct, now int64) error {
	switch a.Act {
	case claim, reopen:
		if c.Owner, c.Closed = a.Actor, 0; c.State != store.CaseEscalated {
			c.State = store.CaseClaimed
		}
	case release:
		if c.Owner = ""; c.State != store.CaseEscalated {
			c.State = store.CaseNew
		}
	case escalate:
		c.State, c.Owner = store.CaseEscalated, ""
	case store.CaseFraud, store.CaseGenuine:
		c.State, c.Owner, c.Closed = a.Act, a.Actor, now
	}
	if a.Act != note {
		c.Version++
	}
	detail := fmt.Sprint("case ", c.Number)
	if a.Note != "" {
		detail += "; " + a.Note
	}
	w.Audit = append(w.Audit, store.Act{Time: time.UnixMilli(a.Time), Actor: a.Actor, Action: audited[a.Act], Network: d.network.Name(), Detail: detail})
	if err := w.PutCases(ctx, *c); err != nil {
		return err
	}
	return w.AddAct(ctx, c.Number, a)
}
