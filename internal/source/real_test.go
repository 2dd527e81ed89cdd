package source

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
)

// The data files of Proton and SPEEDD are not ours to ship. Each lies beside its
// network, and the same events as JSON Lines.
func TestOtherProjectsFilesAreReadUnchanged(t *testing.T) {
	root := filepath.Join("..", "..", "..", "shared", "real")
	if _, err := os.Stat(root); err != nil {
		t.Skip("the files of Proton and SPEEDD are not beside the checkout")
	}
	// Proton's samples have no times, or count them from 0.
	keep, dropTime := regexp.MustCompile(`(?m)^\d+: (\w+)`), regexp.MustCompile(`(?m)^\d+: (\w+) \d+`)
	for file, c := range map[string]struct{ raw, reference *regexp.Regexp }{
		"dos-attack/DoSAttackScenarioJSON.txt":                        {keep, dropTime},
		"loan-example/LoanApplicationInput.txt":                       {keep, dropTime},
		"suspicious-account/transactions.txt":                         {dropTime, dropTime},
		"speedd-fraud/FeedzaiIntegrationData.csv":                     {keep, keep},
		"speedd-fraud-generated/FeedzaiIntegrationDataGenerated1.csv": {keep, keep},
	} {
		read := func(name string) []byte {
			text, err := os.ReadFile(filepath.Join(root, filepath.Dir(file), name))
			if err != nil {
				t.Fatal(err)
			}
			return text
		}
		network, problems := epn.Load(read("rules.json"), agents.Builtin())
		if network == nil {
			t.Fatal(problems)
		}
		events := func(name string, lead *regexp.Regexp) string {
			return sorted(lead.ReplaceAllString(transcript(name, bytes.NewReader(read(name)), (*model.Sealed)(network).Open(), Options{}), "$1"))
		}
		if got, want := events(filepath.Base(file), c.raw), events("input.jsonl", c.reference); got != want || got == "" {
			t.Errorf("%s: got\n%.1000s\nwant\n%.1000s", file, got, want)
		}
	}
}
