package loader

import (
	"strings"
	"time"
	_ "time/tzdata" // a network means the same on a host without zone files

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
)

var timeFields = []document.Field{
	{
		Name: "clock", Form: document.Choice, Choices: []string{"event", "arrival"},
		Doc: "Whether time is the events' `OccurrenceTime` or the moment at which they come in. `portent run` always uses the former.",
	},
	duration("lateness", 0, "How long an event waits for older ones, so that all are handled in time order.").Or("0"),
	duration("idle", 0, "How long a live input may be silent before event time follows the wall clock; 0 is for ever. A replay ignores it.").Or("5000"),
	{
		Name: "late", Form: document.Choice, Choices: []string{"process", "reject"}, Default: "process",
		Doc: "Whether an event that is later than `lateness` allows is handled at the current time or refused. It is counted either way.",
	},
	{Name: "zone", Default: "UTC", Doc: "The IANA time zone of date functions, and of dates that are written without an offset."},
}

func duration(name string, least int64, doc string) document.Field {
	return document.Field{Name: name, Form: document.Duration, Min: least, Max: model.MaxDuration, Doc: doc}
}

func readTime(node *document.Node) model.Time {
	return model.Time{
		Clock:      node.Get("clock").Text(),
		Lateness:   node.Get("lateness").Int(),
		Idle:       node.Get("idle").Int(),
		RejectLate: node.Get("late").Text() == "reject",
		Zone:       readZone(node.Get("zone")),
	}
}

func readZone(node *document.Node) *time.Location {
	name := strings.TrimSpace(node.Text())
	if strings.EqualFold(name, "local") || strings.EqualFold(name, "localtime") {
		node.Errorf(`the host's zone would give other results on other hosts; name one, such as "Europe/Berlin"`)
		return time.UTC
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		node.Errorf(`there is no time zone %s; write an IANA name, such as "Europe/Berlin" or "UTC"`, document.Quote(name))
		return time.UTC
	}
	return zone
}

var timeStampLayouts = []string{
	"2/1/2006-15:04:05",
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", time.DateTime,
}

// readTimeStamp gives epoch milliseconds.
func (l *loader) readTimeStamp(node *document.Node) int64 {
	for _, layout := range timeStampLayouts {
		if t, err := time.ParseInLocation(layout, strings.TrimSpace(node.Text()), l.network.Time.Zone); err == nil {
			return t.UnixMilli()
		}
	}
	node.Errorf(`%s is not a time; write the day first, as in "31/12/2026-23:30:00", or "2026-12-31T23:30:00Z"`, document.Quote(node.Text()))
	return 0
}
