// Package document reads JSON that people write: it keeps the place of every
// value, checks the whole against a description of its fields, and collects
// problems to show with a caret. The same description yields the JSON Schema.
package document

import "slices"

// Form is the kind of value that a Field takes.
type Form uint8

// The forms. Numbers and booleans may also be written as strings. In every form,
// null and the empty string are the same as leaving the member out.
const (
	Text Form = iota
	// Expression is text in the network's expression syntax, or a bare number or
	// boolean. A blank one is absent.
	Expression
	Integer
	// Duration is an Integer of milliseconds, which may be written with units, as "1h30m".
	Duration
	Number
	Boolean
	// Choice is one of Choices, in any case.
	Choice
	// Object has Fields.
	Object
	// List holds objects that have Fields. An item with nothing filled in is skipped.
	List
	// Unused is a member that means nothing. It is named so that it is not taken for a typo.
	Unused
)

// Field describes one member of an object, for the checks, the schema and the reference.
type Field struct {
	Name string
	Doc  string
	Form Form
	// Required refuses an object in which the member is absent.
	Required bool
	// Vital makes a near miss of the name an error, as it is for a Required member.
	// It suits members that declare what others refer to.
	Vital bool
	// Tuning leaves a rule's state valid when it changes, so it is no part of what a value means.
	Tuning bool
	// Eases is 1 if a greater value saves work, and -1 if a lesser does, for a parameter that can change while its rule runs.
	Eases int
	// Default is what an absent member reads as, written as in a network.
	Default string
	// Min and Max, if Max is set, bound an Integer, a Duration or the length of a List.
	Min, Max int64
	// Many lets a Text or an Expression be a list of up to Max of them.
	Many bool
	// Noun is what an item of a List is called. Problems inside the item then name it.
	Noun    string
	Choices []string
	// Cases has, for each of Choices, the further fields of an object that makes
	// that choice. One that the object already has gains its Fields.
	Cases  map[string][]Field
	Fields []Field
	// Others describes the members of an Object, or of a List's items, that Fields
	// does not name. Without it they mean nothing.
	Others *Field
	// Misplaced has advice on members that people bring here from other objects, where
	// saying which objects have them would not help.
	Misplaced map[string]string
}

// Needed returns f as a Required field.
func (f Field) Needed() Field {
	f.Required = true
	return f
}

// Or returns f with a Default.
func (f Field) Or(value string) Field {
	f.Default = value
	return f
}

func find(fields []Field, name string) *Field {
	for i := range fields {
		if fields[i].Name == name {
			return &fields[i]
		}
	}
	return nil
}

// extend adds the fields of a case to those of its object.
func extend(fields, more []Field) []Field {
	fields = slices.Clone(fields)
	for _, f := range more {
		if known := find(fields, f.Name); known != nil {
			known.Fields = extend(known.Fields, f.Fields)
		} else {
			fields = append(fields, f)
		}
	}
	return fields
}

// names reports whether an object that f describes has such a member in any case.
func (f *Field) names(member string) bool {
	for i := range f.Fields {
		for _, fields := range f.Fields[i].Cases {
			if find(fields, member) != nil {
				return true
			}
		}
	}
	return find(f.Fields, member) != nil
}
