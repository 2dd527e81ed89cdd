package reference

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/expression"
)

// object is part of a network's source, which the loader has already checked.
type object map[string]any

// text gives a string, a number or a boolean as text, and the empty string for null.
func (o object) text(name string) string {
	if o[name] == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(o[name]))
}

func (o object) choice(name string) string { return strings.ToLower(o.text(name)) }

func (o object) list(name string) []object {
	items, _ := o[name].([]any)
	list := make([]object, len(items))
	for i, item := range items {
		list[i], _ = item.(map[string]any)
	}
	return list
}

// compile reads each operator's own fields from the source.
func (in *Interpreter) compile(source []byte) error {
	var file struct{ EPN struct{ EPAs []object } }
	if err := json.Unmarshal(source, &file); err != nil {
		return err
	}
	for i, loaded := range in.network.Rules {
		r := &rule{Rule: loaded, in: in, intervals: make([][]*interval, len(loaded.Context.Temporals))}
		c := compiler{rule: r, source: file.EPN.EPAs[i]}
		if r.operator = c.operator(); c.err != nil {
			return fmt.Errorf("rule %s: %w", r.Name, c.err)
		}
		in.rules = append(in.rules, r)
	}
	return nil
}

type compiler struct {
	*rule
	source object
	err    error
}

func (c *compiler) operator() operator {
	switch kind := c.source.choice("epaType"); kind {
	case "basic":
		return basic{c.rule}
	case "absence":
		return absence{}
	case "all", "sequence":
		return c.join(kind == "sequence")
	case "aggregate":
		return c.aggregate()
	case "trend":
		return c.trend()
	case "pattern":
		return c.pattern()
	default:
		c.err = fmt.Errorf("no operator %q", kind)
		return nil
	}
}

func (c *compiler) join(ordered bool) operator {
	j := &join{rule: c.rule, ordered: ordered}
	var names expression.Names
	for i, operand := range c.Operands {
		names.Events = append(names.Events, expression.EventName{Name: operand.Name, Type: operand.Type, Index: i})
		j.selection = append(j.selection, c.source.list("inputEvents")[i].choice("instanceSelectionPolicy"))
	}
	j.assertion = c.program(c.source.text("assertion"), names)
	return j
}

func (c *compiler) trend() operator {
	t := &trend{
		rule:     c.rule,
		relation: c.source.choice("trendRelation"),
		length:   int(c.float("trendN")),
		ratio:    c.float("trendRatio"),
	}
	for i, operand := range c.Operands {
		t.expressions = append(t.expressions, c.program(c.source.list("inputEvents")[i].text("expression"), operand.Alone()))
	}
	return t
}

// float reads a field that is 1 if absent.
func (c *compiler) float(name string) float64 {
	x, err := strconv.ParseFloat(cmp.Or(c.source.text(name), "1"), 64)
	c.err = errors.Join(c.err, err)
	return x
}

// program returns nil for a blank text.
func (c *compiler) program(text string, names expression.Names) *expression.Program {
	if text == "" {
		return nil
	}
	network := c.in.network
	program, problems := expression.Compile(text, &expression.Scope{Syntax: network.Syntax, Zone: network.Time.Zone, Tables: network.Tables, Names: names})
	if program == nil {
		c.err = errors.Join(c.err, fmt.Errorf("%q: %v", text, problems))
	}
	return program
}
