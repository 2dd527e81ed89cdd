package expression

import (
	"cmp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
)

// name compiles the reading of a name, or reports that there is none such.
func (c *compiler) name(at file.Location, name string) *term {
	if t := c.lookUp(at, name); t != nil {
		return t
	}
	c.refuseName(at, name)
	return faulty(at)
}

// lookUp returns nil for a name that is not in scope.
func (c *compiler) lookUp(at file.Location, name string) *term {
	for i, v := range c.scope.Variables {
		if v.Name == name {
			c.read(Read{Name: name})
			return variableTerm(at, &c.scope.Variables[i])
		}
	}
	for _, e := range c.scope.Events {
		if slot, ok := slotOf(name, e.Name, e.Type); ok {
			c.read(Read{Name: e.Name, Attribute: e.Type.Attributes[slot].Name})
			return c.attributeTerm(at, e, slot)
		}
	}
	for i, g := range c.scope.Groups {
		if g.Whole && g.Name == name {
			if group := &c.scope.Groups[i]; !slices.Contains(c.wholes, group) {
				c.wholes = append(c.wholes, group)
			}
			return c.columnTerm(at, column{g.Index, wholeEvent}, valueType{event.Record, 1})
		}
		if g.Whole {
			continue
		}
		if slot, ok := slotOf(name, g.Name, g.Types[0]); ok {
			a := &g.Types[0].Attributes[slot]
			c.read(Read{Name: g.Name, Attribute: a.Name})
			return c.columnTerm(at, column{g.Index, slot}, valueType{attributeType(a).kind, a.Dimension + 1})
		}
	}
	return nil
}

// slotOf finds the attribute that name means, if it is one of owner's.
func slotOf(name, owner string, t *event.Type) (int, bool) {
	attribute, ok := strings.CutPrefix(name, owner+".")
	if !ok {
		return 0, false
	}
	return t.Slot(attribute)
}

// attributeType does not trust the kind of an array's elements, which may be another than declared.
func attributeType(a *event.Attribute) valueType {
	if a.Dimension > 0 {
		return valueType{event.Object, a.Dimension}
	}
	return valueType{kind: a.Kind}
}

func (c *compiler) read(r Read) {
	if !slices.Contains(c.reads, r) {
		c.reads = append(c.reads, r)
	}
}

// readInside notes an attribute, or AnyAttribute, that is taken from the events of a
// whole group. It returns a message if those events have none such.
func (c *compiler) readInside(attribute string) (problem string) {
	var known []string
	for _, g := range c.wholes {
		for _, t := range g.Types {
			known = append(known, t.Names()...)
		}
	}
	if attribute != AnyAttribute && len(known) > 0 && !slices.Contains(known, attribute) {
		return "no event in " + c.wholes[0].Name + " has an attribute " + quote(attribute) + spelling.Hint(attribute, known)
	}
	c.inside = append(c.inside, attribute)
	return ""
}

func (c *compiler) allReads() []Read {
	inside := c.inside
	if slices.Contains(inside, AnyAttribute) {
		inside = []string{AnyAttribute}
	} else if len(inside) == 0 {
		inside = []string{""}
	}
	for _, g := range c.wholes {
		for _, attribute := range inside {
			c.read(Read{Name: g.Name, Attribute: attribute})
		}
	}
	return c.reads
}

// owner is a name that has attributes.
type owner struct {
	name string
	typ  *event.Type
}

// visible lists the names in scope: those that have attributes, and those that are values.
func (c *compiler) visible() (owners []owner, values []string) {
	for _, e := range c.scope.Events {
		owners = append(owners, owner{e.Name, e.Type})
	}
	for _, g := range c.scope.Groups {
		if g.Whole {
			values = append(values, g.Name)
		} else {
			owners = append(owners, owner{g.Name, g.Types[0]})
		}
	}
	for _, v := range c.scope.Variables {
		values = append(values, v.Name)
	}
	return owners, values
}

func (c *compiler) refuseName(at file.Location, name string) {
	if c.errors >= maxProblems {
		return
	}
	owners, values := c.visible()
	for _, o := range owners {
		if name == o.name {
			c.errorf(at, "%s is an event; read one of its attributes, as in %s.%s", name, name, o.typ.Attributes[event.DetectionSlot+1].Name)
			return
		}
		if attribute, ok := strings.CutPrefix(name, o.name+"."); ok {
			if strings.HasSuffix(c.source[at.From:at.To], attribute) {
				at.From = at.To - len(attribute)
			}
			c.errorf(at, "%s has no attribute %s%s", o.name, quote(attribute), spelling.Hint(attribute, o.typ.Names()))
			return
		}
	}
	c.errorf(at, "unknown name %s%s", quote(name), c.advise(name, owners, values))
}

const namesHere = "; the names here are "

// advise ends the message about a name whose first part is not in scope.
func (c *compiler) advise(name string, owners []owner, values []string) string {
	head, tail, dotted := strings.Cut(name, ".")
	var heads, aliases []string
	for _, o := range owners {
		if _, has := o.typ.Slot(name); has {
			return "; did you mean " + quote(o.name+"."+name) + "?"
		}
		if heads = append(heads, o.name); o.typ.Name == head {
			aliases = append(aliases, o.name)
		}
	}
	if len(aliases) > 0 {
		return "; here " + head + " goes by the alias " + listed(aliases, "or")
	}
	if nearest, ok := spelling.Nearest(head, heads); ok && dotted {
		return "; did you mean " + quote(nearest+"."+tail) + "?"
	}
	if f := findFunction(name); f != nil && c.syntax == Proton {
		return cmp.Or(spelling.Hint(name, values), "; the function is written "+f.usage())
	}
	words := []string{"true", "false", "null"}
	if c.syntax == Expr {
		if words[2] = "nil"; name == "null" {
			return `; did you mean "nil"?`
		}
	}
	if hint := spelling.Hint(name, slices.Concat(values, words)); hint != "" {
		return hint
	}
	if len(heads)+len(values) == 0 {
		return "; no names can be read here, and text needs quotes"
	}
	return namesHere + listed(slices.Concat(heads, values), "and")
}

func listed(names []string, conjunction string) string {
	const most = 8
	if len(names) > most {
		names = append(names[:most:most], "others")
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
}
