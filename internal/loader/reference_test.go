package loader_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/loader"
)

const referencePath = "../../docs/rules.md"

var generated = regexp.MustCompile(`(?s)<!-- (operators|fields (\S+)(?: of (\w+))?) -->\n.*?<!-- end -->`)

func TestReferenceIsCurrent(t *testing.T) {
	kinds := slices.Concat(agent.Table(agents.Builtin()).Kinds(), agent.Table(decision.Kinds()).Kinds())
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || !slices.Contains(pages, referencePath) {
		t.Fatal(pages, err)
	}
	for _, path := range pages {
		requireCurrent(t, path, generated.ReplaceAllStringFunc(read(t, path), func(block string) string {
			marker := generated.FindStringSubmatch(block)
			table := operatorTable(kinds)
			if marker[2] != "" {
				// A marker may name the one kind that it is about.
				chosen := slices.DeleteFunc(slices.Clone(kinds), func(k *agent.Kind) bool { return marker[3] != "" && k.Name != marker[3] })
				table = fieldTable(rowsAt(loader.Format(chosen), marker[2]), marker[3])
			}
			return "<!-- " + marker[1] + " -->\n" + table + "<!-- end -->"
		}))
	}
}

func TestReferenceExampleIsWhatCheckPrints(t *testing.T) {
	page := read(t, referencePath)
	_, example, _ := strings.Cut(page, "```json\n")
	example, _, _ = strings.Cut(example, "```")
	if problems := report(example); problems != "" {
		t.Errorf("the example has problems:\n%s", problems)
	}
	printed := "rules.json:" + report(strings.Replace(example, "Payment.amount >", "Payment.amuont >", 1))
	if !strings.Contains(page, "```\n"+printed+"```") {
		t.Errorf("the page does not show\n%s", printed)
	}
}

func requireCurrent(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if read(t, path) != want {
		t.Errorf("%s is stale; run go test ./internal/loader -update", path)
	}
}

func operatorTable(kinds []*agent.Kind) string {
	table := "| `epaType` | What it does |\n|---|---|\n"
	for _, kind := range kinds {
		table += fmt.Sprintf("| `%s` | %s |\n", kind.Name, kind.Doc)
	}
	return table
}

// row is a field, with the choices that bring it in if it is not always there.
type row struct {
	document.Field
	only []string
}

// rowsAt lists the fields of the objects at a dotted path.
func rowsAt(root *document.Field, path string) []row {
	rows := addRows(nil, root, nil)
	for step := range strings.SplitSeq(path, ".") {
		var inner []row
		for _, r := range rows {
			if r.Name == step {
				inner = addRows(inner, &r.Field, r.only)
			}
		}
		rows = inner
	}
	return rows
}

func addRows(rows []row, object *document.Field, only []string) []row {
	for _, f := range object.Fields {
		rows = addRow(rows, f, only)
	}
	for _, f := range object.Fields {
		for _, choice := range f.Choices {
			for _, further := range f.Cases[choice] {
				rows = addRow(rows, further, []string{choice})
			}
		}
	}
	if object.Others != nil {
		rows = addRow(rows, *object.Others, only)
	}
	return rows
}

// addRow merges the fields that several choices share. One without documentation
// only extends another, and stays apart so that its own fields keep their choice.
func addRow(rows []row, f document.Field, only []string) []row {
	i := slices.IndexFunc(rows, func(r row) bool { return r.Name == f.Name && r.Doc == f.Doc && slices.Equal(r.Choices, f.Choices) })
	if i < 0 || f.Doc == "" {
		return append(rows, row{f, only})
	}
	for _, choice := range only {
		if !slices.Contains(rows[i].only, choice) {
			rows[i].only = append(slices.Clip(rows[i].only), choice)
		}
	}
	return rows
}

func fieldTable(rows []row, kind string) string {
	table := "| Field | Value | Meaning |\n|---|---|---|\n"
	for _, r := range rows {
		if r.Form == document.Unused || r.Doc == "" {
			continue
		}
		meaning := r.Doc
		// A choice that the whole table depends on goes without saying.
		if r.only != nil && !slices.Equal(r.only, rows[0].only) && r.only[0] != kind {
			meaning = "*" + strings.Join(r.only, ", ") + ":* " + meaning
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", r.Name, valueCell(r.Field), meaning)
	}
	return table
}

var formNames = map[document.Form]string{
	document.Text: "text", document.Expression: "expression", document.Integer: "integer", document.Number: "number",
	document.Boolean: "boolean", document.Object: "object", document.List: "list",
}

func valueCell(f document.Field) string {
	cell := formNames[f.Form]
	switch {
	case f.Form == document.Choice:
		cell = "`" + strings.Join(f.Choices, "`, `") + "`"
	case f.Form == document.Duration:
		cell = "duration"
	case f.Many:
		cell += fmt.Sprintf(", or a list of up to %d", f.Max)
	case f.Form == document.List && f.Max > 0:
		cell += fmt.Sprintf(" of up to %d", f.Max)
		if len(f.Fields) == 1 {
			cell += " `{\"" + f.Fields[0].Name + "\": …}`"
		}
	case f.Max > 0:
		cell = fmt.Sprintf("%d to %d", f.Min, f.Max)
	}
	switch {
	case f.Required:
		cell += "; required"
	case f.Default != "":
		cell += "; default `" + f.Default + "`"
	}
	return cell
}
