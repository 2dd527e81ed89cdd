//go:build unix

package durability

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// memory lies beside the data folder in a fixture.
type memory struct {
	// Token is an admin's.
	Token string
	// Answers has, by path, what the server that wrote the folder said last.
	Answers map[string]any
}

const memoryFile = "memory.json"

// keepAll stops retention from deleting what a fixture holds, however old it gets.
var keepAll = []string{"--journal-retention", "0", "--store-retention", "0"}

// TestTheDataFoldersOfEarlierVersionsOpen must pass with every fixture that was ever released. Add one, and never replace one.
func TestTheDataFoldersOfEarlierVersionsOpen(t *testing.T) {
	fixtures, _ := filepath.Glob("testdata/*.zip")
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			s, was := unpack(t, fixture)
			// The second start reads what this version has made of the folder.
			for range 2 {
				server := s.start(t, keepAll...)
				server.Token = was.Token
				logs(t, server, `"needsToken":true`)
				for path, want := range was.Answers {
					if got := get(t, server.Client, path); !holds(got, want) {
						t.Errorf("%s:\n got %v\nwant %v", path, got, want)
					}
				}
				if server.Stop(); strings.Contains(server.Log(), `"level":"WARN"`) || strings.Contains(server.Log(), `"level":"ERROR"`) {
					t.Error(server.Log())
				}
			}
			server := s.start(t, keepAll...)
			server.Token = was.Token
			goOn(t, server.Client)
		})
	}
}

func unpack(t *testing.T, fixture string) (s site, was memory) {
	archive, err := zip.OpenReader(fixture)
	must(t, err)
	defer archive.Close()
	text, err := fs.ReadFile(archive, memoryFile)
	must(t, err)
	must(t, json.Unmarshal(text, &was))
	dir := t.TempDir()
	must(t, os.CopyFS(dir, archive))
	return site{data: filepath.Join(dir, "data")}, was
}

func get(t *testing.T, c process.Client, path string) (answer any) {
	t.Helper()
	text, err := c.Call(http.MethodGet, path, nil)
	must(t, err)
	must(t, json.Unmarshal(text, &answer))
	return answer
}

// holds is equality, except that an object may have gained members.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		for name := range want {
			ok = ok && holds(got[name], want[name])
		}
		return ok
	case []any:
		got, ok := got.([]any)
		ok = ok && len(got) == len(want)
		for i := range want {
			ok = ok && holds(got[i], want[i])
		}
		return ok
	}
	return reflect.DeepEqual(got, want)
}

// goOn repeats the batches that had keys, and finishes the matches that the fixture left half made.
func goOn(t *testing.T, c process.Client) {
	for key, batch := range keyedBatches {
		if receipt, err := c.Post("fraud", key, batch); err != nil || !receipt.Repeated {
			t.Errorf("the batch %q: %+v, %v", key, receipt, err)
		}
	}
	_, err := c.Post("fraud", "", []byte(payment("rising", 40, 49, 200)+payment("copied", 5, 33, 201)+payment("other", 1, 49, 300)))
	must(t, err)
	_, err = c.Post("doors", "", []byte(`{"Name": "Closed"}`))
	must(t, err)
	for network, wanted := range map[string][]string{
		"fraud": {`"TrendCount":4,"amounts":[10,20,30,40]`, `"transaction_ids":["copied at 2","copied at 201"]`},
		"doors": {`"Name":"Visit"`, `"door":"back"`},
	} {
		events, err := c.Derived(network)
		must(t, err)
		for _, want := range wanted {
			if all := strings.Join(events, "\n"); strings.Count(all, want) != 1 {
				t.Errorf("want %s once in:\n%s", want, all)
			}
		}
	}
}
