//go:build unix

package kafka

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

// answers demands that a call's answer, or its status and problem, has all the texts at once.
func (s server) answers(call, body string, texts ...string) string {
	s.r.Helper()
	method, path, _ := strings.Cut(call, " ")
	answer, err := s.Call(method, path, []byte(body), "Content-Type", "application/json")
	whole := fmt.Sprint("ok ", string(answer))
	if err != nil {
		whole = err.Error()
	}
	s.r.must(s.r.lacks(whole, texts))
	return string(answer)
}

func (r *rig) source(name string, replace ...string) string {
	text, err := os.ReadFile(strings.TrimPrefix(r.rules(name, replace...), "--rules="))
	r.must(err)
	return string(text)
}

func TestAnyServerOfAClusterAnswers(t *testing.T) {
	r := newRig(t).inCluster()
	f := r.fleet(2, "--snapshot-every=1B", "--token=sesame")
	fraud, err := process.FraudRules(eventClock)
	r.must(err)

	// Of two servers that make a network at once, one does.
	var racing sync.WaitGroup
	var refusals [2]error
	for i, s := range f.servers {
		racing.Go(func() {
			_, refusals[i] = s.Call("PUT", process.Path("count"), []byte(r.source("count")), "If-None-Match", "*")
		})
	}
	if racing.Wait(); (refusals[0] == nil) == (refusals[1] == nil) {
		t.Fatal("the answers were ", refusals)
	}
	r.must(f.servers[0].Save("fraud", fraud))
	homes := f.settle()
	home, other := homes["count"], homes["fraud"]
	if home == other {
		t.Fatal("one server has both networks")
	}

	const count = "/api/v1/networks/count"
	stream, err := other.Stream("count", 0)
	r.must(err)
	defer stream.Close()
	for i, id := range strings.Split("a a a b b c", " ") {
		other.answers("POST "+count+"/events", event("D", id, i), `"accepted":1`)
	}
	_, message, err := stream.ReadMessage()
	r.must(errors.Join(err, r.lacks(string(message), []string{`"Name":"Three"`, `"id":"a"`})))
	replay, err := other.Dial(count + "/replay")
	r.must(err)
	defer replay.Close()
	r.must(replay.WriteJSON(map[string]any{"speed": 1e9}))
	for message = nil; !strings.Contains(string(message), `"Name":"Three"`); {
		_, message, err = replay.ReadMessage()
		r.must(err)
	}
	other.answers("POST /count/rest/events", `{"Name":"D","id":"d","OccurrenceTime":7}`, "ok")
	other.answers("POST "+count+"/explain/alert", `{"cursor":1}`, `"Name":"D"`, `"id":"a"`)
	other.answers("POST "+count+"/explain/windows", `{"key":"b"}`, "ok", "Third")
	pairs := r.source("count", `"times": 3`, `"times": 2`)
	other.answers("POST "+count+"/backtest", pairs, "ok", `"Three"`)
	other.answers("PUT "+count, pairs, `"version":2`, `"fate":"reset"`, `"caughtUp"`)
	other.answers("POST "+count+"/events", event("D", "c", 8), `"accepted":1`)
	other.answers("GET "+count+"/derived?after=1", "", `"id":"c"`, `"next":2`)
	other.answers("GET "+count+"/derived?limit=%zz", "", "400", "the query is malformed")
	other.answers("GET /ProtonOnWebServerAdmin/resources/definitions/count", "", `"times": 2`)

	_, err = home.Post("fraud", "", payments.Workload{Cards: 20, Seed: 1}.Stream().Append(nil, 200))
	r.must(err)
	home.answers("GET /api/v1/networks/fraud/desk?settle", "", `"behind":0`)
	home.answers("GET /api/v1/networks/fraud/cases/1", "", "ok")
	var made struct{ Token string }
	r.must(json.Unmarshal([]byte(home.answers("POST /api/v1/tokens", `{"name":"ann","role":"viewer"}`, "ok")), &made))
	for _, s := range f.servers {
		s.answers("GET /api/v1/networks", "", `{"name":"count","version":2,"state":"running"`, `"cursor":2},{"name":"fraud","version":1,"state":"running"`)
		s.answers("GET /api/v1/desks", "", `["fraud"]`)
		s.answers("GET /api/v1/audit", "", "version 2; reset Third", `"network":"fraud"`, "ann")
		s.answers("GET /ProtonOnWebServerAdmin/resources/instances", "", `{"name":"count","state":"started"`, `{"name":"fraud","state":"started"`)
		s.answers("GET /api/v1/networks/absent/status", "", "404")
		viewer := server{&process.Server{Client: process.Client{URL: s.URL, Token: made.Token}}, r}
		viewer.answers("GET "+count, "", `"times": 2`)
		viewer.answers("POST "+count+"/stop", "", "403")
	}

	// A request waits through the move, and the idempotency keys, the windows and the edit move too.
	_, err = other.Post("count", "key", []byte(event("D", "e", 9)))
	r.must(err)
	f.drop(home).Kill()
	other.answers("GET /api/v1/networks", "", `{"name":"count","version":2,"state":"moving","clock":"event"`)
	receipt, err := other.Post("count", "key", []byte(event("D", "e", 9)))
	r.must(err)
	r.same(true, receipt.Repeated)
	other.answers("POST "+count+"/events", "["+event("D", "d", 10)+","+event("D", "e", 11)+"]", `"accepted":2`)
	other.answers("GET "+count+"/derived?after=2", "", `"id":"d"`, `"id":"e"`, `"next":4`)

	// A new server is handed one of the two.
	f.add(1)
	r.until(func() error {
		if homes = f.settle(); homes["count"] == homes["fraud"] {
			return errors.New("one server has both networks")
		}
		return nil
	})
	homes["fraud"].answers("DELETE "+count, "", "ok")
	for _, s := range f.servers {
		s.answers("GET "+count, "", "404")
	}
	homes["fraud"].answers("PUT "+count, pairs, `"version":1`)
	homes["fraud"].answers("GET "+count+"/derived", "", `"events":[]`)
	r.until(func() error {
		if topics := r.ownTopics(); len(topics) != 1+2*3 {
			return fmt.Errorf("two networks have the topics %v", topics)
		}
		return nil
	})
	if _, err := os.Stat(r.data); !errors.Is(err, os.ErrNotExist) {
		t.Error("a server has used its data folder")
	}
	f.stop()
}

func (r *rig) ownTopics() (names []string) {
	topics, err := r.admin().ListTopics()
	r.must(err)
	for name := range topics {
		if strings.HasPrefix(name, r.prefix+".trial.") {
			names = append(names, name)
		}
	}
	return names
}

func TestFromOneServerToACluster(t *testing.T) {
	r := newRig(t).inCluster()
	lone := *r
	lone.cluster = r.cluster[len(r.cluster)-2:]
	flags := []string{r.rules("count"), in, out}
	// The first stop leaves a snapshot, and the kill leaves entries after it.
	s := lone.start(flags...)
	r.produce("@in", 0, event("D", "x", 1), event("D", "x", 2), event("D", "x", 3), event("D", "y", 4), event("D", "y", 5))
	s.status("count", `"accepted":5`)
	r.same(0, s.Stop())
	s = lone.start(flags...)
	r.produce("@in", 0, event("D", "z", 6), event("D", "z", 7))
	s.status("count", `"accepted":2`)
	from := append([]string{"--cluster-from", r.data}, flags...)
	r.launch(flags...).ends(1, "the store belongs to the server whose data folder", "--cluster-from")
	r.launch(from...).ends(1, "another server is using the data folder")
	r.produce("@in", 0, event("D", "w", 8))
	s.status("count", `"accepted":3`)
	s.Kill()

	f := r.fleet(1, from...)
	f.flags = flags
	f.add(1)
	r.produce("@in", 0, event("D", "y", 9), event("D", "z", 10), event("D", "w", 11), event("D", "w", 12))
	r.expect("Three x 3", "Three y 9", "Three z 10", "Three w 12")
	s = f.besides(f.settle()["count"])
	s.answers("POST /api/v1/networks/count/explain/alert", `{"cursor":2}`, "1970-01-01T00:00:00.004Z")
	s.answers("GET /api/v1/networks/count/derived", "", `"id":"x"`, `"next":4`)

	lone.launch(flags...).ends(1, "the store belongs to the cluster trial")
	lone.cluster, lone.data = nil, filepath.Join(t.TempDir(), "other")
	lone.launch(flags...).ends(1, "another server has the topic", "the cluster trial")
	lone.inCluster().launch(flags...).ends(1, "another server has the topic", "the cluster trial")
	r.launch("--cluster=another").ends(1, "the store belongs to the cluster trial")
	r.launch("--kafka-group=@other").ends(1, "none of the cluster's topics", "the same --kafka and --kafka-group")
	f.stop()
	r.produce("@in", 0, event("D", "v", 13), event("D", "v", 14), event("D", "v", 15))
	r.start(from...)
	r.expect("Three x 3", "Three y 9", "Three z 10", "Three w 12", "Three v 15")
}

func TestFilesReachAClustersHomeFromAnyServer(t *testing.T) {
	r := newRig(t).inCluster()
	tabled := []string{`"events": [`, `"tables": [{"name": "Known", "key": "id", "columns": [{"name": "id", "type": "String"}]}], "events": [`}
	rows := func(ids string) string {
		path := filepath.Join(t.TempDir(), "known.csv")
		r.must(os.WriteFile(path, []byte("id\n"+ids), 0o600))
		return "--table=Known=" + path
	}
	const count = "/api/v1/networks/count"
	first := r.start(r.rules("count", tabled...), rows("a\n"))
	first.answers("GET "+count+"/tables/Known", "", `"id":"a"`)
	first.answers("POST /ProtonOnWebServer/rest/events", event("D", "x", 1), "ok")

	second := r.start(r.rules("count", append(tabled, `"times": 3`, `"times": 2`)...), "--adapters")
	second.answers("POST /ProtonOnWebServer/rest/events", event("D", "x", 2), "ok")
	second.answers("GET "+count+"/derived", "", `"id":"x"`)
	second.answers("GET /api/v1/cluster", "", "differ in their topics or in --adapters")
	r.launch("--table=Unknown=known.csv").ends(2, `table "Unknown"`)
	third := r.start(rows("b\n"))
	third.answers("GET "+count+"/tables/Known", "", `"id":"b"`)
	third.answers("GET /api/v1/networks", "", `"version":2`)
}

func TestANetworkThatAClusterCannotRecoverCanBeDeleted(t *testing.T) {
	r := newRig(t).inCluster()
	r.same(0, r.start(r.rules("count")).Stop())
	topics := r.ownTopics()
	r.produce(topics[slices.IndexFunc(topics, func(name string) bool { return strings.HasSuffix(name, ".journal") })], 0, "a slip of the hand")
	s := r.start()
	s.answers("GET /api/v1/cluster", "", `"state":"failing"`, "is not Portent's")
	s.answers("GET /api/v1/networks/count/status", "", "503", "cannot run it")
	s.answers("DELETE /api/v1/networks/count", "", "ok")
	s.answers("GET /api/v1/networks", "", `"networks":[]`)
}
