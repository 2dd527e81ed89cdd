package loader_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

// place is a value in decoded JSON, with the means to replace it.
type place struct {
	value any
	set   func(any)
}

func places(value any) (all []place) {
	add := func(child any, set func(any)) { all = append(append(all, place{child, set}), places(child)...) }
	switch parent := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(parent)) {
			add(parent[key], func(v any) { parent[key] = v })
		}
	case []any:
		for i := range parent {
			add(parent[i], func(v any) { parent[i] = v })
		}
	}
	return all
}

// eachMutation puts each of some values in each place of the shop network.
func eachMutation(t *testing.T, values []any, try func(source string)) {
	t.Helper()
	var tree any
	if err := json.Unmarshal([]byte(shop(t)), &tree); err != nil {
		t.Fatal(err)
	}
	for _, p := range places(tree) {
		for _, v := range values {
			p.set(v)
			source, err := json.MarshalIndent(tree, "", " ")
			if err != nil {
				t.Fatal(err)
			}
			try(string(source))
		}
		p.set(p.value)
	}
}

// A fuzzer that changes bytes seldom gets past the JSON syntax; this goes deep.
func TestAnyValueInAnyPlace(t *testing.T) {
	values := []any{nil, " ", "Always", "Alert", 0, -1, true, []any{}, []any{7}, map[string]any{}}
	eachMutation(t, values, func(source string) { checkOutcome(t, source) })
}

func TestOneWrongFormGivesOneError(t *testing.T) {
	eachMutation(t, []any{[]any{[]any{7}}}, func(source string) {
		if errors := errorsIn(source); len(errors) != 1 {
			t.Errorf("%d errors:\n%s", len(errors), report(source))
		}
	})
}
