package desk

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/store"
)

// Row is a case as a list has it.
type Row struct {
	ID        int64    `json:"id"`
	Label     string   `json:"label"`
	State     string   `json:"state"`
	Owner     string   `json:"owner,omitempty"`
	Version   int64    `json:"version"`
	Rank      float64  `json:"rank"`
	Certainty float64  `json:"certainty"`
	Amount    float64  `json:"amount"`
	Alerts    int64    `json:"alerts"`
	Patterns  []string `json:"patterns"`
	Country   string   `json:"country,omitempty"`
	Opened    string   `json:"opened"`
	Detected  string   `json:"detected"`
	Closed    string   `json:"closed,omitempty"`
}

// rowOf also masks a label from before the key became sensitive.
func (d *Desk) rowOf(c store.Case) Row {
	if settings := d.network.Rules().Model().Cases; (settings == nil || settings.Masked) && !strings.HasPrefix(c.Label, event.Mask("")) {
		c.Label = event.Mask(c.Label)
	}
	r := Row{
		c.Number, c.Label, c.State, c.Owner, c.Version, tidy(c.Certainty * c.Amount), c.Certainty, c.Amount, c.Alerts, c.Patterns,
		c.Country, event.FormatDate(c.Opened), event.FormatDate(c.Detected), "",
	}
	if !c.IsOpen() {
		r.Closed = event.FormatDate(c.Closed)
	}
	return r
}

// mapped is never nil.
func mapped[T, U any](items []T, change func(T) U) []U {
	changed := make([]U, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// List is a page of cases. Total and Amount are of all that match, and Last is the highest id of any case.
type List struct {
	Cases  []Row   `json:"cases"`
	Total  int64   `json:"total"`
	Amount float64 `json:"amount"`
	Last   int64   `json:"last"`
}

// List answers a query.
func (d *Desk) List(ctx context.Context, q store.CaseQuery) (l List, err error) {
	err = d.store.Read(ctx, func(r store.DeskReader) error {
		count, err := r.CountCases(ctx, q)
		if err != nil {
			return err
		}
		cases, err := r.Cases(ctx, q)
		l = List{mapped(cases, d.rowOf), count.Cases, tidy(count.Amount), count.Last}
		return err
	})
	return l, err
}

// maxRelated bounds each list of cases in a search or a File.
const maxRelated = 20

// Search finds the latest cases of a key, with or without spaces and hyphens; of keys whose label ends so; or of an id.
func (d *Desk) Search(ctx context.Context, text string) ([]Row, error) {
	secret, _, err := d.store.Begin(ctx)
	if err != nil {
		return nil, err
	}
	text = strings.TrimSpace(text)
	bare := strings.NewReplacer(" ", "", "-", "", "\u00A0", "").Replace(text)
	queries := []store.CaseQuery{{Subjects: []string{subjectOf(secret, text).String(), subjectOf(secret, bare).String()}}}
	if number, err := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64); err == nil {
		queries = append(queries, store.CaseQuery{Numbers: []int64{number}})
	}
	if ending := strings.TrimLeft(bare, "•*"); len([]rune(ending)) == 4 {
		queries = append(queries, store.CaseQuery{Label: event.Mask("") + ending})
	}
	rows := []Row{}
	err = d.store.Read(ctx, func(r store.DeskReader) error {
		for _, q := range queries {
			q.Sort, q.Limit = "opened", maxRelated
			cases, err := r.Cases(ctx, q)
			if err != nil {
				return err
			}
			for _, c := range cases {
				if !slices.ContainsFunc(rows, func(row Row) bool { return row.ID == c.Number }) {
					rows = append(rows, d.rowOf(c))
				}
			}
		}
		return nil
	})
	return rows, err
}

// File is all of a case.
type File struct {
	Row
	Detections []Detection `json:"detections"`
	// Evidence is in the order of time. Full is set if the case copies no more that does not contribute.
	Evidence []Exhibit `json:"evidence"`
	Full     bool      `json:"full"`
	// Related has the key's other cases.
	Related []Row   `json:"related"`
	Links   []Link  `json:"links"`
	History []Entry `json:"history"`
}

// Detection has in Evidence the indexes of what it names in its File's. Missing counts what it names besides.
type Detection struct {
	Pattern   string            `json:"pattern"`
	EventID   string            `json:"eventId"`
	Cursor    int64             `json:"cursor"`
	Time      string            `json:"time"`
	Certainty float64           `json:"certainty"`
	Evidence  []int             `json:"evidence"`
	Missing   int               `json:"missing"`
	Values    map[string]string `json:"values,omitempty"`
}

// Exhibit is a copy of an input event. What that lacked is left out.
type Exhibit struct {
	ID       string          `json:"id,omitempty"`
	Time     string          `json:"time"`
	Amount   *float64        `json:"amount,omitempty"`
	Country  string          `json:"country,omitempty"`
	Terminal string          `json:"terminal,omitempty"`
	Expiry   string          `json:"expiry,omitempty"`
	Details  json.RawMessage `json:"details"`
	Patterns []string        `json:"patterns,omitempty"`
}

// Link is another key's case with contributing evidence from one of this key's terminals.
type Link struct {
	Terminal string `json:"terminal"`
	Case     Row    `json:"case"`
}

// Entry is one of a case's history. Waiting is set for a verdict that has yet to reach the network.
type Entry struct {
	Time    string `json:"time"`
	Actor   string `json:"actor"`
	Act     string `json:"act"`
	Note    string `json:"note,omitempty"`
	Waiting bool   `json:"waiting,omitempty"`
}

// File returns one, or ErrNoCase.
func (d *Desk) File(ctx context.Context, settings *model.Cases, number int64) (f File, err error) {
	err = d.store.Read(ctx, func(r store.DeskReader) error {
		c, err := readCase(ctx, r, number)
		if err != nil {
			return err
		}
		f.Row, f.Full = d.rowOf(c), c.Exhibits >= maxContext
		if err := d.readEvidence(ctx, r, settings, &c, &f); err != nil {
			return err
		}
		related, err := r.Cases(ctx, store.CaseQuery{Subjects: []string{c.Subject}, Sort: "opened", Limit: maxRelated + 1})
		if err != nil {
			return err
		}
		f.Related = mapped(slices.DeleteFunc(related, func(other store.Case) bool { return other.Number == number }), d.rowOf)
		history, err := r.Acts(ctx, number)
		f.History = mapped(history, func(a store.CaseAct) Entry { return Entry{event.FormatDate(a.Time), a.Actor, a.Act, a.Note, a.Waiting} })
		return err
	})
	return f, err
}

func (d *Desk) readEvidence(ctx context.Context, r store.DeskReader, settings *model.Cases, c *store.Case, f *File) error {
	exhibits, err := r.Exhibits(ctx, c.Number)
	if err != nil {
		return err
	}
	slices.SortStableFunc(exhibits, func(a, b store.Exhibit) int { return cmp.Compare(a.Occurred, b.Occurred) })
	f.Evidence = mapped(exhibits, func(e store.Exhibit) Exhibit { return exhibitOf(settings, e) })
	indexes := map[int64]int{}
	var terminals []string
	for i, e := range slices.Backward(exhibits) {
		if indexes[e.Place] = i; len(e.Patterns) > 0 && e.Terminal != "" && len(terminals) < maxRelated && !slices.Contains(terminals, e.Terminal) {
			terminals = append(terminals, e.Terminal)
		}
	}
	detections, err := r.Detections(ctx, c.Number, maxRelated)
	if err != nil {
		return err
	}
	f.Detections = mapped(detections, func(d store.Detection) Detection {
		var body detectionBody
		_ = json.Unmarshal(d.Body, &body) // a damaged one names nothing
		evidence := mapped(body.Places, func(place int64) int { return indexes[place] })
		slices.Sort(evidence)
		return Detection{d.Pattern, body.EventID, d.Cursor, event.FormatDate(d.Occurred), d.Certainty, evidence, body.Named - len(evidence), body.Values}
	})
	links, err := r.Links(ctx, c.Subject, terminals, maxRelated)
	f.Links = mapped(links, func(l store.Link) Link { return Link{l.Terminal, d.rowOf(l.Case)} })
	return err
}

// exhibitOf leaves out the columns that the rules no longer list, which may since have become sensitive.
func exhibitOf(settings *model.Cases, e store.Exhibit) Exhibit {
	stored, details := readRecord(e.Details), record{}
	for _, column := range settings.Evidence.Columns {
		if value, has := stored[column.Name]; has {
			details[column.Name] = value
		}
	}
	shown := Exhibit{e.ID, event.FormatDate(e.Occurred), e.Amount, e.Country, e.Terminal, "", mustJSON(details), e.Patterns}
	if e.Expiry != nil && settings.Evidence.Expiry != "" {
		shown.Expiry = event.FormatDate(*e.Expiry)
	}
	return shown
}
