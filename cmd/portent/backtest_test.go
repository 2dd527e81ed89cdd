package main

import (
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/client"
)

func TestBacktestReachesAServersJournal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the server is ended by a signal")
	}
	const token = "a-token-for-this-test"
	dir, rules := t.TempDir(), readFile(t, "../../rules/cookbook/blocked-merchant.json")
	draft := filepath.Join(dir, "draft.json")
	writeFile(t, filepath.Join(dir, "now.json"), rules)
	writeFile(t, draft, strings.Replace(rules, `"m-13"`, `"m-20"`, 1))
	url := "http://" + startServe(t, dir, []string{"serve", "--rules", "now.json", "--token", token})
	payment := []byte(`{"Name": "Payment", "card": "4111222233334444", "merchant": "m-20", "amount": 5}`)
	if err := (client.Network{Server: url, Name: "blocked-merchant", Token: token}).Call(t.Context(), http.MethodPost, "/events", payment, nil); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PORTENT_TOKEN", token)
	for _, c := range []struct {
		flags, want string
		status      int
	}{
		{"", `BlockedPayment card="****4444" merchant="m-20"`, exitSuccess},
		{"--json --from 2001-01-01T00:00:00+01:00", `"added": 1,`, exitSuccess},
		{"--to 2001-01-01", "no time of the range was replayed", exitSuccess},
		{"--network other", "404", exitFailure},
		{"--token wrong", "401", exitFailure},
		{"--sort", "--sort is for files", exitWrongCall},
	} {
		var out strings.Builder
		status := execute(append([]string{"backtest", draft, "--server", url}, strings.Fields(c.flags)...), nil, &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("%q: status %d, want %d and %q:\n%s", c.flags, status, c.status, c.want, &out)
		}
	}
}
