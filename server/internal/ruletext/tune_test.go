package ruletext

import (
	"encoding/json"
	"testing"
)

func TestTuneChangesOneRuleAndKeepsTheLayout(t *testing.T) {
	const before, after = "{\"epn\": {\"epas\": [{},\n  {\"name\": \"A\", \"parameters\": {\"top\": 1}},\n  ", "\n]}}"
	for _, c := range []struct{ rule, tuning, want string }{
		{`{"name": "B" }`, `{"implementation": "simd"}`, `{"name": "B", "implementation": "simd" }`},
		{`{"implementation" :null, "name": "B",}`, `{"implementation": "a\"b"}`, `{"implementation" :"a\"b", "name": "B"}`},
		{
			"{\"name\": \"B\", \"parameters\": {\n\"z\": 1,\n\"top\": 5, \"a\": \"1s\"}}",
			`{"implementation": "gpu", "parameters": {"z": 2, "top": null, "absent": null, "watch": [ "X",  "Y" ]}}`,
			`{"name": "B", "parameters": {"z": 2, "a": "1s", "watch": ["X","Y"]}, "implementation": "gpu"}`,
		},
		{`{"name": "B"}`, `{"implementation": "auto", "parameters": {"a": 1}}`, `{"name": "B", "implementation": "auto", "parameters": {"a": 1}}`},
	} {
		var tuning Tuning
		if err := json.Unmarshal([]byte(c.tuning), &tuning); err != nil {
			t.Fatal(err)
		}
		if got, err := Tune([]byte("\uFEFF"+before+c.rule+after), "B", tuning); err != nil || string(got) != before+c.want+after {
			t.Errorf("%s on %s gave %s, %v", c.tuning, c.rule, got, err)
		}
	}
}
