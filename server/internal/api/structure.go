package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/secret"
	"github.com/portent-cep/portent/server/internal/web"
)

// formerVersions bounds the versions that are read for the attributes of stored events.
const formerVersions = 20

// structure is a network with its names resolved, for a client that does not know the rule language.
type structure struct {
	Version     int         `json:"version"`
	Description string      `json:"description,omitempty"`
	Zone        string      `json:"zone"`
	Types       []typeShape `json:"types"`
	Rules       []ruleShape `json:"rules"`
	// Former names the attributes that earlier versions declared, and never as sensitive.
	Former []string `json:"former"`
	// Totals is the type that a desk takes its totals from, which is no alert.
	Totals string `json:"totals,omitempty"`
}

type typeShape struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Attributes  []attributeShape `json:"attributes"`
}

type attributeShape struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Type        string   `json:"type"`
	Dimension   int      `json:"dimension,omitempty"`
	Path        []string `json:"path,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Sensitive   bool     `json:"sensitive,omitempty"`
	BuiltIn     bool     `json:"builtIn,omitempty"`
}

type ruleShape struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Kind        string          `json:"kind"`
	Inputs      []string        `json:"inputs"`
	Outputs     []string        `json:"outputs"`
	Key         []string        `json:"key"`
	Window      string          `json:"window,omitempty"`
	Definition  json.RawMessage `json:"definition,omitempty"`
}

// outline has what the model does not keep of a network's text.
type outline struct {
	Description string
	Events      []outlined
	Epas        []json.RawMessage
}

type outlined struct {
	Name, Description string
	Attributes        []outlined
}

// outlineOf leaves out what has an unusual form, which the loader may allow.
func outlineOf(source []byte) outline {
	var file struct{ Epn outline }
	if strict, err := secret.Hide(source); err == nil {
		_ = json.Unmarshal(strict, &file)
	}
	return file.Epn
}

func named(items []outlined, name string) outlined {
	if i := slices.IndexFunc(items, func(o outlined) bool { return o.Name == name }); i >= 0 {
		return items[i]
	}
	return outlined{}
}

func (a *API) getStructure(w http.ResponseWriter, c *call, n *live.Network) error {
	rules := n.Rules()
	network, text := rules.Model(), outlineOf(rules.Source)
	former, err := formerAttributes(c, n, rules.Version, a.config.Kinds)
	if err != nil {
		return err
	}
	shown := structure{rules.Version, text.Description, network.Time.Zone.String(), []typeShape{}, []ruleShape{}, orEmpty(former), ""}
	if network.Cases != nil {
		shown.Totals = network.Cases.Totals.Event
	}
	masked := explain.Secrets(network)
	for _, t := range network.Types.Types {
		shown.Types = append(shown.Types, shapeOfType(t, named(text.Events, t.Name), masked))
	}
	for _, r := range network.Rules {
		shape := shapeOfRule(r)
		if r.Index < len(text.Epas) {
			var written outlined
			_ = json.Unmarshal(text.Epas[r.Index], &written)
			shape.Description, shape.Definition = written.Description, text.Epas[r.Index]
		}
		shown.Rules = append(shown.Rules, shape)
	}
	return web.JSON(w, http.StatusOK, shown)
}

func formerAttributes(c *call, n *live.Network, current int, kinds []epn.Kinds) ([]string, error) {
	if current == 1 {
		return nil, nil
	}
	if err := n.Settle(c.Context()); err != nil {
		return nil, err
	}
	sensitive := map[string]bool{}
	for number := max(1, current-formerVersions); number < current; number++ {
		version, err := n.Store().Version(c.Context(), number)
		if err != nil {
			continue // its attributes stay masked
		}
		if network, _ := epn.Load(version.Source, kinds...); network != nil {
			earlier := (*model.Sealed)(network).Open()
			masked := explain.Secrets(earlier)
			for _, t := range earlier.Types.Types {
				for slot, a := range t.Attributes {
					if !a.BuiltIn {
						sensitive[a.Name] = sensitive[a.Name] || masked[&t.Attributes[slot]]
					}
				}
			}
		}
	}
	maps.DeleteFunc(sensitive, func(_ string, is bool) bool { return is })
	return slices.Sorted(maps.Keys(sensitive)), nil
}

func shapeOfType(t *event.Type, text outlined, masked map[*event.Attribute]bool) typeShape {
	shape := typeShape{Name: t.Name, Description: text.Description}
	for slot, a := range t.Attributes {
		shape.Attributes = append(shape.Attributes, attributeShape{
			a.Name, named(text.Attributes, a.Name).Description, a.Kind.String(), a.Dimension, a.Path, a.Required, masked[&t.Attributes[slot]], a.BuiltIn,
		})
	}
	return shape
}

func shapeOfRule(r *model.Rule) ruleShape {
	shape := ruleShape{Name: r.Name, Kind: r.Kind.Name, Inputs: []string{}, Outputs: []string{}, Key: []string{}, Window: windowOf(r)}
	for _, t := range r.Inputs() {
		shape.Inputs = append(shape.Inputs, t.Name)
	}
	for _, d := range r.Derivations {
		if !slices.Contains(shape.Outputs, d.Type.Name) {
			shape.Outputs = append(shape.Outputs, d.Type.Name)
		}
	}
	for _, s := range slices.Concat(r.Context.Segmentations, r.Internal) {
		shape.Key = append(shape.Key, s.Name)
	}
	return shape
}

// windowOf says in a few words what bounds a rule's windows, or nothing if they have no bound.
func windowOf(r *model.Rule) string {
	k := r.Keyed
	beat, periodic := r.Logic.(agent.Periodic)
	graph, graphing := r.Logic.(agent.Graphing)
	switch {
	case k == nil && r.Context.Endless():
		return ""
	case k == nil && len(r.Context.Temporals) == 1 && r.Context.Temporals[0].Deadline != nil:
		return "up to " + document.FormatDuration(r.Context.Temporals[0].Deadline.After)
	case k == nil:
		return "in " + r.Context.Name
	case k.Shape == model.Rolling:
		return "rolling " + extentOf(k)
	case k.Shape == model.Tumbling:
		return "tumbling " + extentOf(k)
	case k.Shape == model.Session:
		return "session, gap " + document.FormatDuration(k.Gap)
	case k.Shape == model.Calendric:
		return "by the calendar"
	case graphing:
		return "every " + document.FormatDuration(graph.Graphs().Slide)
	case periodic && r.Kind.Name == "Volume":
		// Its horizon is how long a silent key is kept, which is no window.
		return "every " + document.FormatDuration(beat.Period())
	case periodic:
		return document.FormatDuration(r.Horizon()) + " every " + document.FormatDuration(beat.Period())
	case r.Horizon() > 0 && r.Horizon() <= model.MaxDuration:
		return "within " + document.FormatDuration(r.Horizon())
	}
	return ""
}

func extentOf(k *model.Keyed) string {
	switch {
	case k.Count == 0:
		return document.FormatDuration(k.Duration)
	case k.Duration == 0:
		return fmt.Sprint(k.Count, " events")
	}
	return fmt.Sprint(k.Count, " events in ", document.FormatDuration(k.Duration))
}
