package loader_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/epn"
)

func TestSchemaIsCurrent(t *testing.T) {
	requireCurrent(t, "../../docs/epn.schema.json", string(epn.Schema(agents.Builtin(), decision.Kinds())))
}

var trailingComma = regexp.MustCompile(`,\s*([}\]])`)

// validator returns a function that checks a network against the schema.
func validator(t *testing.T) func(source string) error {
	t.Helper()
	tree, err := jsonschema.UnmarshalJSON(bytes.NewReader(epn.Schema(agents.Builtin(), decision.Kinds())))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("epn.schema.json", tree); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("epn.schema.json")
	return func(source string) error {
		network, err := jsonschema.UnmarshalJSON(strings.NewReader(trailingComma.ReplaceAllString(source, "$1")))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(network)
	}
}

func requireGood(t *testing.T, networks map[string]string) {
	t.Helper()
	validate := validator(t)
	for name, source := range networks {
		if errorsIn(source) != nil {
			t.Errorf("%s is refused:\n%s", name, report(source))
		}
		if err := validate(source); err != nil {
			t.Errorf("%s fails the schema: %v", name, err)
		}
	}
}

func TestOwnNetworksLoadAndFitTheSchema(t *testing.T) {
	networks := map[string]string{"shop": shop(t)}
	for _, path := range glob(t, "../../rules/*.json") {
		networks[path] = read(t, path)
	}
	for _, path := range glob(t, "../../engine/testdata/*/*.txtar") {
		for _, file := range txtar.Parse([]byte(read(t, path))).Files {
			if file.Name == "rules.json" {
				networks[path] = string(file.Data)
			}
		}
	}
	if len(networks) < 100 {
		t.Fatalf("found only %d networks", len(networks))
	}
	requireGood(t, networks)
}

func TestProtonAndSpeeddNetworksLoadAndFitTheSchema(t *testing.T) {
	const folder = "../../../shared/real"
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("the third-party networks are not at %s", folder)
	}
	networks := map[string]string{}
	for _, path := range glob(t, filepath.Join(folder, "*", "rules.json")) {
		networks[path] = read(t, path)
	}
	requireGood(t, networks)
}

func TestSchemaAcceptsWhateverLoads(t *testing.T) {
	validate := validator(t)
	eachMutation(t, []any{nil, "", "1", []any{}, map[string]any{}}, func(source string) {
		if errorsIn(source) == nil {
			if err := validate(source); err != nil {
				t.Errorf("loads, but fails the schema: %v", err)
			}
		}
	})
}

func TestSchemaAndLoadRefuseWrongForms(t *testing.T) {
	validate := validator(t)
	for _, c := range [][2]string{
		{`"epn"`, `"network"`},
		{`"Sequence"`, `"Sequins"`},
		{`"context": "OpenOrder",`, `"window": {"type": "Session"},`},
		{`"context": "OpenOrder",`, `"window": {"type": "Session", "gap": "1 month"},`},
		{`"context": "OpenOrder",`, `"key": [["id"]],`},
		{`"Override"`, `"Newest"`},
		{`"trendN": 3`, `"trendN": "three"`},
		{`"trendRelation": "Increase",`, ``},
		{`, "expression": "Payment.amount / 3"`, ``},
		{`"slidingPeriod": 1000`, `"slidingPeriod": 0`},
		{`"relativeTime": 90000,`, ``},
		{`"dimension": 1`, `"dimension": 3`},
		{`"required": true`, `"required": "yes"`},
		{`"inputEvents": [{"name": "Payment"}]`, `"inputEvents": []`},
		{`"value": "total"`, `"value": ["total"]`},
	} {
		source := edit(t, shop(t), c[0], c[1])
		if validate(source) == nil || errorsIn(source) == nil {
			t.Errorf("%s for %s: the schema says %v, and Load %q", c[1], c[0], validate(source), errorsIn(source))
		}
	}
}
