package engine_test

import (
	"errors"
	"math"
	"testing"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/wire"
)

// forgery is the fields of a snapshot in which the keys a and b each have an interval
// of a sliding window, and a has its series and one pane.
type forgery struct {
	started                      int
	startup, greatest, watermark int64
	maskOfB                      int
	seriesKey, paneKey           string
	paneOpened, nextPane         int64
	paneState                    int
}

func (f forgery) body(rule *model.Rule) []byte {
	b := []any{f.maskOfB, "b"}[:1+f.maskOfB]
	opening := func(at int64, nth int) []any { return []any{at, 1, 0, nth, 0} }
	section := encode(f.startup, 4,
		1, "a", opening(0, 0), 0, 0,
		b, opening(0, 1), 0, 0,
		1, f.seriesKey, opening(0, 2), 1, []any{1, "a", 0}, f.nextPane,
		1, f.paneKey, opening(f.paneOpened, 3), 2, []any{1, f.seriesKey, 0}, f.paneState, 0)
	return encode(1, f.started, f.greatest, f.watermark, 2, 2, 0, 1, rule.Name, string(rule.Meaning[:]), string(section))
}

// encode writes an int as an unsigned number, and an int64 as a signed one.
func encode(fields ...any) []byte {
	var w wire.Writer
	for _, field := range fields {
		switch field := field.(type) {
		case int:
			w.Count(field)
		case int64:
			w.Int(field)
		case string:
			w.Text(field)
		case []any:
			w.Bytes = append(w.Bytes, encode(field...)...)
		}
	}
	return w.Bytes
}

func TestASnapshotOfAnImpossibleStateIsRefused(t *testing.T) {
	network := load(t, sketch{rules: countA("Keyed"), temporals: `{"name": "Win", "type": "SlidingTimeWindow", "duration": 10,
		"slidingPeriod": 10, "initiators": [{"initiatorType": "Event", "name": "A", "initiatorPolicy": "Ignore"}]}`}.source())
	rule := (*model.Sealed)(network).Open().Rules[0]
	sound := forgery{started: 1, greatest: 5, watermark: 5, maskOfB: 1, seriesKey: "a", paneKey: "a", nextPane: 10}
	r := restore(t, network, sealed(sound.body(rule)), engine.Options{})
	r.send("A@6 k=a")
	r.advance(20)
	r.expect("Out@10 k=a x=1.0", "Out@20 k=a x=0.0")

	for name, spoil := range map[string]func(*forgery){
		"a spent partition in a Deferred rule": func(f *forgery) { f.paneState = 1 },
		"a pane of another key's series":       func(f *forgery) { f.paneKey = "b" },
		"a series of another key's interval":   func(f *forgery) { f.seriesKey, f.paneKey = "b", "b" },
		"a key that no event can have":         func(f *forgery) { f.maskOfB = 0 },
		"windows before startup":               func(f *forgery) { f.started = 0 },
		"windows out of order":                 func(f *forgery) { f.startup, f.paneOpened = -5, -1 },
		"a window from the future":             func(f *forgery) { f.paneOpened = 6 },
		"a pane more than a period away":       func(f *forgery) { f.nextPane = 16 },
		"a startup before the first date":      func(f *forgery) { f.startup = math.MinInt64 },
		"an event after the last date":         func(f *forgery) { f.greatest = math.MaxInt64 },
	} {
		t.Run(name, func(t *testing.T) {
			spoilt := sound
			spoil(&spoilt)
			if _, err := engine.Restore(network, sealed(spoilt.body(rule)), engine.Options{Shards: 1}); !errors.Is(err, wire.ErrDamaged) {
				t.Fatalf("got %v", err)
			}
		})
	}
}
