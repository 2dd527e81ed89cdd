//go:build unix

package durability

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

func TestKillsLoseAndRepeatNoDetectionAndNoVerdict(t *testing.T) {
	const rounds, batches = 4, 2
	const label = `"epas": [{"name": "Label", "epaType": "Basic", "inputEvents": [{"name": "Verdict"}],
		"derivedEvents": [{"name": "Label", "expressions": {"Annotation": "Verdict.case_id"}}]},`
	rules, err := process.FraudRules(clocks["held"])
	must(t, err)
	rules = []byte(strings.Replace(strings.Replace(string(rules), `"epas":[`, label, 1), `"events":[`, `"events": [{"name": "Label"},`, 1))
	path := process.Path("fraud")

	onBothStores(t, func(t *testing.T, fresh func() site) {
		s, payments := fresh(), newSender("fraud", *seed)
		server := s.start(t)
		must(t, server.Save("fraud", rules))
		payments.sendUpTo(t, server.Client, 8)
		for round := range rounds {
			get(t, server.Client, path+"/desk?settle")
			payments.sendUpTo(t, server.Client, payments.done+batches)
			_, err := server.Call(http.MethodPost, fmt.Sprint(path, "/cases/", round+1, "/acts"), []byte(`{"act": "fraud", "version": 1}`))
			must(t, err)
			server.Kill()
			server = s.start(t)
		}
		// Each answer is a turn of the wait, which the test's own deadline ends.
		for strings.Contains(fmt.Sprint(get(t, server.Client, fmt.Sprint(path, "/cases/", rounds))), "waiting") {
			get(t, server.Client, path+"/desk?settle")
		}

		derived := strings.Join(payments.finish(t, server.Client), "\n")
		get(t, server.Client, path+"/desk?settle")
		text, err := server.Call(http.MethodGet, path+"/cases?limit=10000", nil)
		must(t, err)
		var list struct{ Cases []struct{ Alerts int } }
		must(t, json.Unmarshal(text, &list))
		gathered := 0
		for _, c := range list.Cases {
			gathered += c.Alerts
		}
		if want := strings.Count(derived, `"transaction_ids"`); gathered != want {
			t.Errorf("the cases have %d detections of %d", gathered, want)
		}
		for id := 1; id <= rounds; id++ {
			if times := strings.Count(derived, fmt.Sprintf(`"Annotation":"%d"`, id)); times != 1 {
				t.Errorf("the rules heard the verdict on case %d %d times", id, times)
			}
		}
	})
}
