package event

import "slices"

// Every type has its two times in the first slots.
const (
	OccurrenceSlot = 0
	DetectionSlot  = 1
)

// Attribute describes one slot of a Type.
type Attribute struct {
	Name string
	// Kind is Bool, Int, Double, Date, String or Object; for an array, that of its elements.
	Kind      Kind
	Dimension int
	// Default is what an event that leaves the attribute out reads as.
	Default Value
	// HasDefault is set when the network, or the language for a built-in, chose Default.
	HasDefault bool
	Required   bool
	Sensitive  bool
	// Path holds the steps of a JSON Pointer to the value in nested input, if it has one.
	Path []string
	// Declared is set when the network lists the attribute; BuiltIn when every event has it.
	Declared, BuiltIn bool
}

// Holds reports whether v may stand in the attribute's slot.
func (a *Attribute) Holds(v Value) bool {
	switch {
	case v.IsAbsent() || v.Is(Null):
		return true
	case a.Dimension > 0:
		return v.Kind() == Array
	}
	return a.Kind == Object || a.Kind == v.Kind()
}

// Type is an event type. Its slots are the two times, the network's own attributes
// in declared order, then the other built-ins. Those come last because most events
// leave them out, and an Event need not store a tail of absent slots.
type Type struct {
	Name string
	// Index is the type's position in its Catalog.
	Index      int
	Attributes []Attribute
	// IDSlot and CertaintySlot locate EventId and Certainty.
	IDSlot, CertaintySlot int
	// Internal is set if the events that rules derive go only to other rules.
	Internal bool

	slots map[string]int
}

// BuiltIns returns the attributes that every event of the named type has.
func BuiltIns(typeName string) []Attribute {
	builtIn := func(name string, kind Kind, value Value) Attribute {
		return Attribute{Name: name, Kind: kind, Default: value, HasDefault: true, BuiltIn: true}
	}
	return []Attribute{
		builtIn("OccurrenceTime", Date, NullValue()),
		builtIn("DetectionTime", Date, NullValue()),
		builtIn("EventId", String, StringValue("")),
		builtIn("Certainty", Double, DoubleValue(1)),
		builtIn("Duration", Double, DoubleValue(0)),
		builtIn("Cost", Double, DoubleValue(0)),
		builtIn("ExpirationTime", Date, NullValue()),
		builtIn("Annotation", String, StringValue("")),
		builtIn("EventSource", String, StringValue("")),
		builtIn("Chronon", Object, NullValue()),
		builtIn("Name", String, StringValue(typeName)),
	}
}

// NewType lays out a type. The declared attributes have distinct names, and an
// Absent Default where the network gives none. A declared built-in keeps the
// built-in's type.
func NewType(name string, declared []Attribute) *Type {
	builtIns := BuiltIns(name)
	var own []Attribute
	for _, a := range declared {
		a.Declared, a.HasDefault = true, !a.Default.IsAbsent()
		i := slices.IndexFunc(builtIns, func(b Attribute) bool { return b.Name == a.Name })
		if i < 0 {
			if !a.HasDefault {
				a.Default = impliedDefault(a.Kind, a.Dimension)
			}
			own = append(own, a)
			continue
		}
		b := &builtIns[i]
		b.Declared, b.Required, b.Sensitive, b.Path = true, a.Required, a.Sensitive, a.Path
		if a.HasDefault && a.Kind == b.Kind && a.Dimension == 0 && a.Name != "Name" {
			b.Default = a.Default
		}
	}
	t := &Type{
		Name:       name,
		Attributes: slices.Concat(builtIns[:DetectionSlot+1], own, builtIns[DetectionSlot+1:]),
		slots:      map[string]int{},
	}
	for slot, a := range t.Attributes {
		t.slots[a.Name] = slot
	}
	t.IDSlot, t.CertaintySlot = t.slots["EventId"], t.slots["Certainty"]
	return t
}

func impliedDefault(kind Kind, dimension int) Value {
	switch {
	case dimension > 0:
		return ArrayValue(nil)
	case kind == Bool:
		return BoolValue(true) // as in Proton
	case kind == Int:
		return IntValue(0)
	case kind == Double:
		return DoubleValue(0)
	case kind == String:
		return StringValue("")
	}
	return NullValue()
}

// Append gives the type a last attribute, whose name is new, before it has any events.
func (t *Type) Append(a Attribute) {
	t.slots[a.Name], t.Attributes = len(t.Attributes), append(t.Attributes, a)
}

// Slot finds an attribute by its exact name.
func (t *Type) Slot(name string) (int, bool) {
	slot, ok := t.slots[name]
	return slot, ok
}

// Names lists the attributes in slot order.
func (t *Type) Names() []string {
	names := make([]string, len(t.Attributes))
	for slot := range t.Attributes {
		names[slot] = t.Attributes[slot].Name
	}
	return names
}

// Catalog is a network's event types. Its zero value is empty.
type Catalog struct {
	Types  []*Type
	byName map[string]*Type
}

// Add appends t, whose name is new, and gives it its Index.
func (c *Catalog) Add(t *Type) {
	if c.byName == nil {
		c.byName = map[string]*Type{}
	}
	t.Index = len(c.Types)
	c.Types = append(c.Types, t)
	c.byName[t.Name] = t
}

// Has reports whether t is one of the catalog's own types. It may be nil.
func (c *Catalog) Has(t *Type) bool {
	return t != nil && t.Index < len(c.Types) && c.Types[t.Index] == t
}

// Lookup returns the type with exactly that name, or nil.
func (c *Catalog) Lookup(name string) *Type { return c.byName[name] }

// Names lists the types in declared order.
func (c *Catalog) Names() []string {
	names := make([]string, len(c.Types))
	for i, t := range c.Types {
		names[i] = t.Name
	}
	return names
}
