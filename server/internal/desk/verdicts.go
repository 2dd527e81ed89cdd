package desk

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

const (
	// sender is the source of verdicts. No token can have its name.
	sender = "(desk)"
	// undelivered is the entry in a case's history for a verdict that the network refused.
	undelivered = "undelivered"
)

// outcomes has what the network is told of each act that it hears of.
var outcomes = map[string]string{store.CaseFraud: "fraud", store.CaseGenuine: "genuine", reopen: "reopened"}

// verdictBody is stored as JSON; a change to these names is a change of format.
type verdictBody struct {
	Outcome  string   `json:"outcome"`
	Analyst  string   `json:"analyst"`
	Amount   float64  `json:"amount"`
	Patterns []string `json:"patterns"`
	IDs      []string `json:"ids"`
	// Cursor is that of the case's last detection, from which the key is read: the desk keeps none.
	Cursor int64 `json:"cursor"`
}

// queueVerdict returns the token, which is the case's number, a slash and a random text.
// A store that was restored may reuse numbers and versions, but never a token.
func queueVerdict(ctx context.Context, w *store.DeskWriter, c *store.Case, a store.CaseAct) (string, error) {
	latest, err := w.Detections(ctx, c.Number, 1)
	if err != nil {
		return "", err
	}
	exhibits, err := w.Exhibits(ctx, c.Number)
	if err != nil {
		return "", err
	}
	body := verdictBody{Outcome: outcomes[a.Act], Analyst: a.Actor, Amount: c.Amount, Patterns: c.Patterns, IDs: []string{}, Cursor: latest[0].Cursor}
	for _, e := range exhibits {
		if len(e.Patterns) > 0 && e.ID != "" && !slices.Contains(body.IDs, e.ID) {
			body.IDs = append(body.IDs, e.ID)
		}
	}
	token := fmt.Sprint(c.Number, "/", rand.Text())
	return token, w.AddVerdict(ctx, store.Verdict{Token: token, Case: c.Number, Version: c.Version, Body: mustJSON(body)})
}

func (d *Desk) sendVerdicts(ctx context.Context) error {
	for {
		var waiting []store.Verdict
		err := d.store.Read(ctx, func(r store.DeskReader) (err error) {
			waiting, err = r.Verdicts(ctx, itemsPerWrite)
			return err
		})
		for i := 0; err == nil && i < len(waiting); i++ {
			err = d.send(ctx, waiting[i])
		}
		switch {
		case errors.Is(err, live.ErrStopped) || errors.Is(err, live.ErrFailed) || errors.Is(err, ErrNoDesk):
		case err != nil:
			return err
		case len(waiting) > 0:
			continue
		}
		select {
		case <-d.decided:
		case <-ctx.Done():
			return nil
		}
	}
}

func (d *Desk) send(ctx context.Context, v store.Verdict) error {
	settings, refusal := d.network.Rules().Model().Cases, "the rules no longer name a verdict event"
	if settings == nil {
		return ErrNoDesk
	}
	if settings.Verdict.Event != "" {
		event, err := d.verdictEvent(ctx, settings, v)
		if err != nil {
			return err
		}
		receipt, err := d.network.Post(ctx, live.Batch{Body: event, Options: source.Options{Format: "json"}, Source: sender, Key: v.Token})
		// If the rules have changed since a first try, so has the event.
		sent := errors.Is(err, live.ErrKeyReused) || receipt.Accepted > 0
		if err != nil && !sent {
			return err
		}
		if refusal = "the network refused the event; its refusals have the reason"; sent {
			refusal = ""
		}
	}
	return d.store.Write(ctx, func(w *store.DeskWriter) error {
		if err := w.Sent(ctx, v.Token); err != nil || refusal == "" {
			return err
		}
		d.log.Warn("a verdict did not reach the rules", "case", v.Case, "cause", refusal)
		return w.AddAct(ctx, v.Case, store.CaseAct{Time: time.Now().UnixMilli(), Actor: access.Server, Act: undelivered, Note: refusal})
	})
}

// verdictEvent has no time, so it happens at that of the stream.
func (d *Desk) verdictEvent(ctx context.Context, settings *model.Cases, v store.Verdict) ([]byte, error) {
	var body verdictBody
	if err := json.Unmarshal(v.Body, &body); err != nil {
		return nil, fmt.Errorf("the verdict on case %d is damaged: %w", v.Case, err)
	}
	page, err := d.network.Derived(ctx, store.Query{After: body.Cursor - 1, Limit: 1})
	if err != nil {
		return nil, err
	}
	var key json.RawMessage
	if len(page.Events) > 0 && page.Events[0].Cursor == body.Cursor {
		key = readRecord(page.Events[0].JSON)[settings.Key]
	}
	names := &settings.Verdict
	event := map[string]any{
		"Name": names.Event, settings.Key: key, names.Outcome: body.Outcome, names.Case: strconv.FormatInt(v.Case, 10),
		names.Analyst: body.Analyst, names.Amount: body.Amount, names.Patterns: body.Patterns, names.IDs: body.IDs,
	}
	delete(event, "")
	return mustJSON(event), nil
}

// sentVerdict is one that the journal has.
type sentVerdict struct {
	subject subject
	store.CaseAct
}

// readVerdict returns nil for one that the current rules cannot read.
func (f *follower) readVerdict(in live.Input) *sentVerdict {
	if len(in.Events) != 1 || in.Events[0].Type().Name != f.settings.Verdict.Event {
		return nil
	}
	text := func(name string) string {
		if slot, ok := in.Events[0].Type().Slot(name); ok {
			return strings.Clone(textOf(valueAt(&in.Events[0], slot)))
		}
		return ""
	}
	for act, outcome := range outcomes {
		if outcome == text(f.settings.Verdict.Outcome) {
			return &sentVerdict{subjectOf(f.secret, text(f.settings.Key)), store.CaseAct{
				Time: in.At, Actor: cmp.Or(text(f.settings.Verdict.Analyst), access.Server), Act: act, Note: "Restored from the journal.", Token: in.Key,
			}}
		}
	}
	return nil
}

// restore carries out a verdict that the journal has but the store lacks, because it was rebuilt or is from a backup.
func (f *follower) restore(ctx context.Context, w *store.DeskWriter, v *sentVerdict) error {
	digits, _, _ := strings.Cut(v.Token, "/")
	number, _ := strconv.ParseInt(digits, 10, 64)
	history, err := w.Acts(ctx, number)
	if err != nil || slices.ContainsFunc(history, func(a store.CaseAct) bool { return a.Token == v.Token }) {
		return err
	}
	then := v.Time
	if f.network.Rules().OnEventClock() && f.latest != 0 {
		then = f.latest
	}
	cases, err := w.CasesOf(ctx, []string{v.subject.String()})
	switch open := slices.IndexFunc(cases, func(c store.Case) bool { return c.IsOpen() }); {
	case v.Act != reopen && open >= 0:
		return f.record(ctx, w, &cases[open], v.CaseAct, then)
	case v.Act == reopen && open < 0 && len(cases) > 0:
		f.watched[v.subject] = true
		return f.record(ctx, w, &cases[0], v.CaseAct, then)
	}
	return err
}
