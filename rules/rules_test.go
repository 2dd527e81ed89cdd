package rules

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/ruletest"
)

var update = flag.Bool("update", false, "rewrite the rules in docs/cookbook.md")

func TestEveryShippedRuleFiresInTestsThatPass(t *testing.T) {
	shipped, _ := fs.Glob(Files(), "*.json")
	recipes, _ := fs.Glob(Files(), "cookbook/*.json")
	if len(shipped) == 0 || len(recipes) != len(Recipes()) {
		t.Errorf("there are %d networks, and %d files for %d recipes", len(shipped), len(recipes), len(Recipes()))
	}
	for _, name := range slices.Concat(shipped, recipes) {
		t.Run(name, func(t *testing.T) {
			path := strings.TrimSuffix(name, ".json") + ruletest.Extension
			source, _ := fs.ReadFile(Files(), name)
			tests, err := fs.ReadFile(Files(), path)
			network, problems := epn.Load(source, agents.Builtin(), decision.Kinds())
			if err != nil || len(problems) > 0 {
				t.Fatal(err, problems)
			}
			report := ruletest.Read(tests).Run(t.Context(), network, ruletest.Options{})
			if report.Print(t.Output(), path); !report.Passed || len(report.Silent) > 0 {
				t.Errorf("%d cases failed, and these rules never fired: %v", report.Failed(), report.Silent)
			}
		})
	}
}

// agentOf returns the text of a recipe's one agent.
func agentOf(t *testing.T, r Recipe) string {
	t.Helper()
	var network struct {
		EPN struct {
			EPAs     []json.RawMessage
			Contexts any
		}
	}
	if err := json.Unmarshal([]byte(r.Source), &network); err != nil || len(network.EPN.EPAs) != 1 || network.EPN.Contexts != nil {
		t.Fatalf("%s is not one agent without contexts: %v", r.Name, err)
	}
	return strings.ReplaceAll(string(network.EPN.EPAs[0]), "\n      ", "\n")
}

func TestEachRecipeFitsTwentyLines(t *testing.T) {
	const maxLines, maxWidth = 20, 120
	for _, r := range Recipes() {
		lines := strings.Split(agentOf(t, r), "\n")
		if len(lines) > maxLines || slices.ContainsFunc(lines, func(line string) bool { return len(line) > maxWidth }) {
			t.Errorf("%s has %d lines, or one of more than %d characters", r.Name, len(lines), maxWidth)
		}
	}
}

func TestTheCookbookShowsEachRecipeAsItIs(t *testing.T) {
	const path = "../docs/cookbook.md"
	shown, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := string(shown)
	for _, r := range Recipes() {
		heading := "\n## " + r.Title + "\n\n"
		opening := regexp.MustCompile(regexp.QuoteMeta(heading) + "(?s:[^#]*?```json\n.*?```\n)")
		if !opening.MatchString(want) || r.Description == "" {
			t.Errorf("%s lacks a description, or a section with its rule", r.Name)
		}
		want = opening.ReplaceAllLiteralString(want, fmt.Sprintf("%s%s\n([rules](../rules/cookbook/%s.json), [tests](../rules/cookbook/%[3]s.tests))\n\n```json\n%s\n```\n",
			heading, r.Description, r.Name, agentOf(t, r)))
	}
	if *update {
		err = os.WriteFile(path, []byte(want), 0o600)
	} else if diff := cmp.Diff(strings.Split(string(shown), "\n"), strings.Split(want, "\n")); diff != "" {
		t.Errorf("-shown +files:\n%s", diff)
	}
	if err != nil {
		t.Fatal(err)
	}
}
