package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

type schema = map[string]any

// Schema returns a JSON Schema, for encoding/json, of the documents that root describes.
// It is in draft 7, the newest that editors support in full.
func Schema(title string, root *Field) map[string]any {
	s := root.schema()
	s["$schema"] = "http://json-schema.org/draft-07/schema#"
	s["title"] = title
	s["allowTrailingCommas"] = true // read by Visual Studio Code
	unfilled := schema{"anyOf": []schema{absentSchema, {"type": "array", "maxItems": 0}}}
	s["definitions"] = schema{
		"absent":  schema{"type": []string{"string", "null"}, "pattern": `^\s*$`},
		"skipped": schema{"anyOf": []schema{absentSchema, {"type": "object", "additionalProperties": unfilled}}},
	}
	return s
}

var (
	absentSchema  = schema{"$ref": "#/definitions/absent"}
	skippedSchema = schema{"$ref": "#/definitions/skipped"}
)

func (f *Field) schema() schema {
	s := schema{}
	if forms := f.forms(); len(forms) == 1 && f.Required {
		s = forms[0]
	} else if f.Required {
		s["anyOf"] = forms
	} else if len(forms) > 0 {
		s["anyOf"] = append(forms, absentSchema)
	}
	if f.Doc != "" {
		s["description"] = f.Doc
	}
	if f.Default != "" {
		s["default"] = f.Default
	}
	return s
}

// forms lists the ways to write a value, the plainest first.
func (f *Field) forms() []schema {
	switch f.Form {
	case Text, Expression:
		one := schema{"type": []string{"string", "number", "boolean"}}
		if f.Many {
			return []schema{one, {"type": "array", "items": one, "maxItems": f.Max}}
		}
		return []schema{one}
	case Integer, Duration:
		whole := schema{"type": "integer"}
		if f.Max > 0 {
			whole["minimum"], whole["maximum"] = f.Min, f.Max
		}
		if f.Form == Duration {
			return []schema{whole, matching(decimal + "|" + durationPattern)}
		}
		return []schema{whole, matching(decimal)}
	case Number:
		return []schema{{"type": "number"}, matching(decimal)}
	case Boolean:
		return []schema{{"type": "boolean"}, inAnyCase("true", "false")}
	case Choice:
		return []schema{{"enum": f.Choices}, inAnyCase(f.Choices...)}
	case Object:
		return []schema{objectSchema(f.Fields, f.Others)}
	case List:
		list := schema{"type": "array", "items": schema{"anyOf": []schema{objectSchema(f.Fields, f.Others), skippedSchema}}}
		if f.Max > 0 {
			list["minItems"], list["maxItems"] = f.Min, f.Max
		}
		return []schema{list}
	}
	return nil
}

func objectSchema(fields []Field, others *Field) schema {
	properties, s := schema{}, schema{"type": "object"}
	var required []string
	var cases []schema
	for _, f := range fields {
		properties[f.Name] = f.schema()
		if f.Required {
			required = append(required, f.Name)
		}
		for _, choice := range slices.DeleteFunc(slices.Clone(f.Choices), func(c string) bool { return len(f.Cases[c]) == 0 }) {
			chosen := schema{"required": []string{f.Name}, "properties": schema{f.Name: inAnyCase(choice)}}
			cases = append(cases, schema{"if": chosen, "then": objectSchema(f.Cases[choice], nil)})
		}
	}
	s["properties"] = properties
	if required != nil {
		s["required"] = required
	}
	if cases != nil {
		s["allOf"] = cases
	}
	if others != nil {
		s["additionalProperties"] = others.schema()
	}
	return s
}

func matching(pattern string) schema {
	return schema{"type": "string", "pattern": `^\s*(` + pattern + `)\s*$`}
}

// inAnyCase spells out both cases, because the patterns of JSON Schema have no flags.
func inAnyCase(words ...string) schema {
	patterns := make([]string, len(words))
	for i, word := range words {
		for _, r := range word {
			if upper, lower := unicode.ToUpper(r), unicode.ToLower(r); upper != lower {
				patterns[i] += "[" + string(upper) + string(lower) + "]"
			} else {
				patterns[i] += regexp.QuoteMeta(string(r))
			}
		}
	}
	return matching(strings.Join(patterns, "|"))
}
