package mapping

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/spelling"
)

// Record is one to write. Its Key is nil for none.
type Record struct {
	Topic      string
	Key, Value []byte
}

// Router makes the records of one version of a network. It is not safe for concurrent use.
type Router struct {
	// Inputs names the types whose input events may be written too.
	Inputs []string
	// Warnings tell of names in the outputs that the network lacks.
	Warnings []string

	encoder *codec.Encoder
	// routes is indexed by type.
	routes     [][]route
	key, value []byte
}

// route is an output, for one type.
type route struct {
	*Out
	index   int
	keySlot int
	inputs  bool
	// listed, if set, must pick out the event.
	listed []model.Trigger
}

const noKey = -1

// NewRouter takes a network's outputs.
func NewRouter(outs []Out, network *model.Network) *Router {
	r := &Router{encoder: codec.NewEncoder(&network.Types), routes: make([][]route, len(network.Types.Types)), key: []byte{}}
	var listed []model.Trigger
	for _, consumer := range network.Consumers {
		listed = append(listed, consumer.Events...)
	}
	derived := map[*event.Type]bool{}
	for _, rule := range network.Rules {
		for _, derivation := range rule.Derivations {
			derived[derivation.Type] = true
		}
	}
	for i := range outs {
		way := route{Out: &outs[i], index: i, inputs: outs[i].Types != nil}
		if way.Form == SPEEDD && way.Types == nil && listed != nil {
			way.listed, way.inputs = listed, true
		}
		for _, name := range way.Types {
			if network.Types.Lookup(name) == nil {
				r.warn(way, "the network has no event type %q%s", name, spelling.Hint(name, network.Types.Names()))
			}
		}
		for _, t := range network.Types.Types {
			if way.takes(t, derived[t]) {
				r.add(way, t)
			}
		}
	}
	return r
}

func (way route) takes(t *event.Type, derived bool) bool {
	if way.inputs {
		return slices.Contains(way.Types, t.Name) || slices.ContainsFunc(way.listed, func(l model.Trigger) bool { return l.Type == t })
	}
	return derived
}

func (r *Router) add(way route, t *event.Type) {
	var found bool
	if way.keySlot, found = t.Slot(way.Key); !found {
		if way.keySlot = noKey; way.Key != "" {
			r.warn(way, "%s has no attribute %q, so its records have no key%s", t.Name, way.Key, spelling.Hint(way.Key, t.Names()))
		}
	}
	if r.routes[t.Index] = append(r.routes[t.Index], way); way.inputs && !slices.Contains(r.Inputs, t.Name) {
		r.Inputs = append(r.Inputs, t.Name)
	}
}

func (r *Router) warn(way route, format string, args ...any) {
	r.Warnings = append(r.Warnings, "topic "+way.Topic+": "+fmt.Sprintf(format, args...))
}

// Route gives each record of an event, with the index of its output. A record is good only during that call.
func (r *Router) Route(e *event.Event, derived bool, give func(output int, record Record)) {
	for _, way := range r.routes[e.Type().Index] {
		if !derived && !way.inputs {
			continue
		}
		if way.listed != nil {
			if takes, _ := source.Listed(way.listed, e); !takes {
				continue
			}
		}
		if way.Form == JSON {
			r.value = r.encoder.Append(r.value[:0], e)
		} else {
			r.value = codec.AppendEnvelope(r.value[:0], e)
		}
		give(way.index, Record{way.Topic, r.keyOf(way, e), r.value})
	}
}

var speeddKey = []byte("1")

func (r *Router) keyOf(way route, e *event.Event) []byte {
	switch {
	case way.Key == "" && way.Form == SPEEDD:
		return speeddKey
	case way.keySlot == noKey || e.Get(way.keySlot).Is(event.Null):
		return nil
	}
	r.key = e.Get(way.keySlot).AppendText(r.key[:0])
	return r.key
}

// DeadLetter is the value of a record in the topic of dead letters.
type DeadLetter struct {
	Network string `json:"network"`
	// Kind is that of a refusal, or "undeliverable" for output, which has no partition or offset.
	Kind      string `json:"kind"`
	Reason    string `json:"reason"`
	Topic     string `json:"topic"`
	Partition *int32 `json:"partition,omitempty"`
	Offset    *int64 `json:"offset,omitempty"`
	// Size is that of the value, or -1 if that is null.
	Size   int64   `json:"size"`
	Value  *string `json:"value,omitempty"`
	Base64 []byte  `json:"base64,omitempty"`
}

// Keep gives the letter the record's value, if that is all of it.
func (l *DeadLetter) Keep(value []byte) {
	switch {
	case int64(len(value)) != l.Size:
	case utf8.Valid(value):
		l.Value = new(string(value))
	default:
		l.Base64 = value
	}
}

// Record has the original's topic for a key, which keeps its letters in order.
func (l *DeadLetter) Record(topic string) Record {
	value, _ := json.Marshal(l) // It is only text and whole numbers.
	return Record{topic, []byte(l.Topic), value}
}
