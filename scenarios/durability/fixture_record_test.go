//go:build unix

package durability

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

var record = flag.String("record", "", "write a data folder of this version to testdata/`NAME`.zip")

// noon is where the fixture's event clock starts.
var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func payment(card string, euros, country, second int) string {
	return fmt.Sprintf(`{"Name":"Transaction","OccurrenceTime":%d,"transaction_id":"%s at %d","card_pan":%[2]q,`+
		`"amount_eur":%[4]d,"acquirer_country":%d,"is_cnp":0,"cvv_validation":16}`+"\n",
		noon.UnixMilli()+1000*int64(second), card, second, euros, country)
}

// keyedBatches are in every fixture, byte for byte: the receipt of one in the store, and the other only in the journal.
var keyedBatches = map[string][]byte{
	"stored": []byte(payment("rising", 10, 49, 1) + payment("copied", 9, 49, 2) + payment("travelling", 9, 49, 3) +
		payment("travelling", 8, 33, 4) + "{broken\n" + payment("rising", 20, 49, 30) + payment("late", 1, 49, 5)),
	"journalled": []byte(payment("rising", 30, 49, 130) + payment("far ahead", 1, 49, 3e9)),
}

// doors runs on the arrival clock. Its timer puts a tick in the journal.
const doors = `{"epn": {"name": "doors",
	"events": [{"name": "Opened", "attributes": [{"name": "door", "type": "String"}]}, {"name": "Closed"}, {"name": "Ajar"},
		{"name": "Visit", "attributes": [{"name": "door", "type": "String"}]}],
	"epas": [
		{"name": "InAndOut", "epaType": "Sequence", "context": "Always", "inputEvents": [{"name": "Opened"}, {"name": "Closed"}],
			"derivedEvents": [{"name": "Visit", "expressions": {"door": "Opened.door"}}]},
		{"name": "LeftOpen", "epaType": "Absence", "context": "Moment", "evaluationPolicy": "Deferred",
			"inputEvents": [{"name": "Closed"}], "derivedEvents": [{"name": "Ajar"}]}],
	"contexts": {"temporal": [{"name": "Moment", "type": "TemporalInterval",
		"initiators": [{"initiatorType": "Event", "name": "Opened"}],
		"terminators": [{"terminatorType": "RelativeTime", "relativeTime": 20}]}]}}}`

// recorder writes a fixture's history.
type recorder struct {
	*process.Server
	t     *testing.T
	rules []byte
}

func (r *recorder) call(method, path, body string, headers ...string) {
	r.t.Helper()
	_, err := r.Call(method, "/api/v1"+path, []byte(body), headers...)
	must(r.t, err)
}

// openDoor returns when the alert has come.
func (r *recorder) openDoor(door string) {
	before, err := r.Derived("doors")
	must(r.t, err)
	conn, err := r.Stream("doors", len(before))
	must(r.t, err)
	defer conn.Close()
	r.call(http.MethodPost, "/networks/doors/events?type=Opened&columns=door", door+"\n", "Content-Type", "text/csv")
	_, _, err = conn.ReadMessage()
	must(r.t, err)
}

func (r *recorder) beforeSnapshot() {
	must(r.t, errors.Join(r.Save("fraud", r.rules), r.Save("doors", []byte(doors)), r.Save("deleted", []byte(doors))))
	r.call(http.MethodDelete, "/networks/deleted", "")
	r.call(http.MethodPost, "/networks/fraud/events", string(keyedBatches["stored"]), "Idempotency-Key", "stored")
	r.openDoor("front")
}

func (r *recorder) afterSnapshot() {
	must(r.t, r.MoveClock("fraud", noon.Add(2*time.Minute)))
	r.call(http.MethodPut, "/networks/fraud?comment=quicker+totals", strings.Replace(string(r.rules), `"relativeTime":60000`, `"relativeTime":30000`, 1), "If-Match", `"1"`)
	r.call(http.MethodPost, "/networks/fraud/events", string(keyedBatches["journalled"]), "Idempotency-Key", "journalled")
	r.call(http.MethodPost, "/networks/doors/stop", "")
	r.call(http.MethodPost, "/networks/doors/start", "")
	r.openDoor("back")
}

func (r *recorder) answers() map[string]any {
	answers := map[string]any{}
	for _, path := range strings.Fields(`whoami tokens audit?network=fraud audit?network=doors audit?network=deleted
		networks/fraud networks/fraud/versions networks/fraud/versions/1 networks/fraud/derived networks/doors/derived networks/fraud/refusals`) {
		answers["/api/v1/"+path] = withoutOpenDetails(path, get(r.t, r.Client, "/api/v1/"+path))
	}
	return answers
}

// withoutOpenDetails drops what a replay may change: the wording of reasons, and how the networks' acts interleave.
func withoutOpenDetails(path string, answer any) any {
	switch answer := answer.(type) {
	case map[string]any:
		if delete(answer, "reason"); strings.HasPrefix(path, "audit") {
			delete(answer, "cursor")
			delete(answer, "next")
		}
		for _, member := range answer {
			withoutOpenDetails(path, member)
		}
	case []any:
		for _, item := range answer {
			withoutOpenDetails(path, item)
		}
	}
	return answer
}

// TestRecordAFixture leaves a folder as a crash would: with snapshots, and with later entries that the store lacks.
func TestRecordAFixture(t *testing.T) {
	if *record == "" {
		t.Skip("it runs with -args -record NAME")
	}
	s := newSite(t)
	rules, err := process.FraudRules(`{"clock": "event", "idle": 0, "lateness": 10000}`)
	must(t, err)
	token, err := process.Command(binary, "token", "create", "ann", "--role", "admin", "--data", s.data).Output()
	must(t, err)
	run(t, process.Command(binary, "token", "create", "till", "--role", "producer", "--data", s.data))
	was, r := memory{Token: strings.TrimSpace(string(token))}, &recorder{Server: s.start(t), t: t, rules: rules}
	r.Token = was.Token
	r.beforeSnapshot()
	r.Stop()
	store := filepath.Join(s.data, "store.db")
	earlier, err := os.ReadFile(store)
	must(t, err)

	r.Server = s.start(t)
	r.Token = was.Token
	r.afterSnapshot()
	was.Answers = r.answers()
	r.Kill()
	must(t, errors.Join(os.WriteFile(store, earlier, 0o600), os.Remove(store+"-wal"), os.Remove(store+"-shm")))
	pack(t, filepath.Dir(s.data), was, filepath.Join("testdata", *record+".zip"))
}

func pack(t *testing.T, dir string, was memory, fixture string) {
	text, err := json.MarshalIndent(was, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, memoryFile), text, 0o600))
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()))
	must(t, os.WriteFile(fixture, packed.Bytes(), 0o644))
}
