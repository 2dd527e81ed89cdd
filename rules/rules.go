// Package rules holds the networks that ship with Portent and the recipes of its cookbook, each with its tests.
package rules

import (
	"embed"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"
)

//go:embed *.json *.tests cookbook
var files embed.FS

// Files has each shipped network as NAME.json beside its NAME.tests, and the recipes likewise in the folder cookbook.
func Files() fs.FS { return files }

// Recipe is a network with its tests.
type Recipe struct {
	Name        string `json:"name"`
	Title       string `json:"title"`
	Description string `json:"description"`
	// Source is the text of the network, and Tests that of its test file.
	Source string `json:"source"`
	Tests  string `json:"tests"`
}

var cookbook = []Recipe{
	{Name: "blocked-merchant", Title: "A blocked merchant"},
	{Name: "off-the-mean", Title: "A reading 10% off its hourly mean"},
	{Name: "many-countries", Title: "More than three countries in a day"},
	{Name: "silent-sensor", Title: "A silent sensor"},
	{Name: "unpaid-order", Title: "An order unpaid after 30 minutes"},
	{Name: "card-testing", Title: "Card testing"},
	{Name: "account-takeover", Title: "Five failed logins and then a success"},
	{Name: "impossible-travel", Title: "Impossible travel"},
	{Name: "v-shape", Title: "A V shape in a price"},
}

// Recipes returns the cookbook, from the simplest recipe on.
func Recipes() (recipes []Recipe) {
	for _, r := range cookbook {
		recipes = append(recipes, r.readFrom("cookbook"))
	}
	return recipes
}

// Networks returns the shipped networks, each with its name for a title, and the benchmark's last.
func Networks() (networks []Recipe) {
	all, _ := fs.Glob(files, "*.json")
	benchmark, _ := fs.Glob(files, "firehose-*.json")
	others := slices.DeleteFunc(all, func(file string) bool { return slices.Contains(benchmark, file) })
	for _, file := range slices.Concat(others, benchmark) {
		name := strings.TrimSuffix(file, ".json")
		networks = append(networks, Recipe{Name: name, Title: name}.readFrom("."))
	}
	return networks
}

// readFrom meets no error: the files are embedded, and a test reads them all.
func (r Recipe) readFrom(folder string) Recipe {
	source, _ := files.ReadFile(path.Join(folder, r.Name+".json"))
	tests, _ := files.ReadFile(path.Join(folder, r.Name+".tests"))
	var network struct{ EPN struct{ Description string } }
	_ = json.Unmarshal(source, &network)
	r.Description, r.Source, r.Tests = network.EPN.Description, string(source), string(tests)
	return r
}
