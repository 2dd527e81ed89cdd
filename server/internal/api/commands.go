package api

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

// operatorAttribute is where a command's event says who gave it. The sender cannot choose that.
const operatorAttribute = "operator"

func (a *API) commandRoutes() []route {
	return []route{{http.MethodPost, networkPath + "/commands", access.Operate, a.on(a.postCommand), nil}}
}

// precondition says that the sender has seen the last derived event about the thing that it acts on.
type precondition struct {
	Type  string
	Where map[string]any
	Since int64
}

func (a *API) postCommand(w http.ResponseWriter, c *call, n *live.Network) error {
	const example = `{"event": {"Name": "Close", "gate": "north"}, "unchanged": {"type": "GateState", "where": {"gate": "north"}, "since": 120}}`
	var command struct {
		Event     map[string]json.RawMessage
		Unchanged *precondition
	}
	if err := a.readCommand(w, c, &command, example); err != nil {
		return err
	}
	if command.Event == nil {
		return web.BadRequest("the body must be a JSON object such as %s", example)
	}
	text, detail, err := sign(command.Event, c.actor(), n.Rules())
	if err != nil {
		return err
	}
	turn, _ := a.commanding.LoadOrStore(n.Name(), new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	// A repeat would take its own effect for someone else's.
	key := c.Header.Get("Idempotency-Key")
	if command.Unchanged != nil && !n.HasApplied(c.Context(), key) {
		if err := command.Unchanged.check(c, n); err != nil {
			return err
		}
	}
	after := n.Cursor()
	batch := live.Batch{Body: text, Options: source.Options{Format: "json"}, Source: c.actor(), Key: key, Command: detail}
	receipt, err := n.Post(c.Context(), batch)
	if err == nil {
		err = web.Rejection(receipt)
	}
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusOK, map[string]any{"after": after, "through": n.Cursor(), "repeated": receipt.Repeated})
}

// sign returns the event as it is to be posted, and as the audit trail may show it.
func sign(members map[string]json.RawMessage, actor string, rules *live.Rules) (text []byte, detail string, err error) {
	var name string
	_ = json.Unmarshal(members["Name"], &name) // Parsing, below, says what is wrong with it.
	if t := rules.Model().Types.Lookup(name); t != nil {
		if _, has := t.Slot(operatorAttribute); has {
			members[operatorAttribute], _ = json.Marshal(actor)
		}
	}
	text, _ = json.Marshal(members)
	parsed, err := rules.Network.ParseEvent(text)
	if err != nil {
		return nil, "", web.Errorf(http.StatusUnprocessableEntity, "faulty-command", "%v", err)
	}
	e := (*event.Event)(parsed)
	if e.Type().Name != name {
		return nil, "", web.BadRequest(`a command's event must be flat, with a "Name"`)
	}
	if err := checkAttributes(e.Type(), maps.Keys(members)); err != nil {
		return nil, "", web.Errorf(http.StatusUnprocessableEntity, "faulty-command", "%v", err)
	}
	words := []string{name}
	for slot, attribute := range e.Type().Attributes {
		v := e.Given(slot)
		if v.IsAbsent() || attribute.Name == operatorAttribute {
			continue
		}
		if attribute.Sensitive {
			v = v.Masked()
		}
		if v.Kind() == event.String {
			words = append(words, fmt.Sprintf("%s=%q", attribute.Name, v.Str()))
		} else {
			words = append(words, attribute.Name+"="+v.String())
		}
	}
	return text, strings.Join(words, " "), nil
}

// checkAttributes finds a misspelt name, which would drop a part of a command, or its precondition, unnoticed.
func checkAttributes(t *event.Type, names iter.Seq[string]) error {
	for _, name := range slices.Sorted(names) {
		leadsThere := func(a event.Attribute) bool { return len(a.Path) > 0 && a.Path[0] == name }
		if _, has := t.Slot(name); !has && name != "Name" && !slices.ContainsFunc(t.Attributes, leadsThere) {
			return fmt.Errorf("%s has no attribute %s%s", t.Name, document.Quote(name), spelling.Hint(name, t.Names()))
		}
	}
	return nil
}

func (p *precondition) check(c *call, n *live.Network) error {
	if p.Since < 0 {
		return web.BadRequest(`"since" cannot be negative`)
	}
	if err := checkTypes(c.Context(), n, []string{p.Type}); err != nil {
		return err
	}
	if t := n.Rules().Model().Types.Lookup(p.Type); t != nil {
		if err := checkAttributes(t, maps.Keys(p.Where)); err != nil {
			return web.BadRequest("%v", err)
		}
	}
	for q := (store.Query{After: p.Since, Types: []string{p.Type}, Limit: defaultLimit}); ; {
		page, err := n.Derived(c.Context(), q)
		if err != nil || len(page.Events) == 0 {
			return err
		}
		for _, e := range page.Events {
			var attributes map[string]any
			if json.Unmarshal(e.JSON, &attributes) == nil && p.matches(attributes) {
				return web.Errorf(http.StatusConflict, "changed", "nothing was done, since this has changed meanwhile: see the %s at cursor %d", e.Type, e.Cursor)
			}
		}
		q.After = page.Next
	}
}

func (p *precondition) matches(attributes map[string]any) bool {
	for name, wanted := range p.Where {
		if !reflect.DeepEqual(attributes[name], wanted) {
			return false
		}
	}
	return true
}
