//go:build unix

package kafka

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// Pitfall 20.
func TestPoison(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.create("@in", 1, "max.message.bytes", "4000000")
		r.create("@out", 1, "max.message.bytes", "3000")
		r.create("@dead", 1, "max.message.bytes", "3000")
		r.produce("@in", 0, event("C", "first", 1), `{"Name":`, null, "{\"Name\":\"C\",\"id\":\"\xff\"}", strings.Repeat("x", 5000),
			strings.Repeat("x", 2<<20), event("Z", "", 1), event("C", strings.Repeat("x", 5000), 1), " \r\n", event("C", "last", 2)+"\r\n")
		s := r.start(r.rules("watch"), in, out, "--kafka-dead-letters=@dead")
		r.expect("Seen first 1", "Seen last 2")
		letters := map[string]string{}
		for _, record := range r.read("@dead", 0, 7) {
			var l struct {
				Network, Kind, Reason, Topic, Value, Base64 string
				Offset, Size                                int
			}
			r.must(json.Unmarshal(record.Value, &l))
			if l.Network != "watch" || l.Reason == "" {
				r.Errorf("a dead letter is %s", record.Value)
			}
			letters[fmt.Sprint(l.Kind, " ", strings.TrimPrefix(l.Topic, r.prefix), " ", l.Offset)] = fmt.Sprint(l.Size, " ", l.Value, l.Base64)
		}
		r.same(map[string]string{
			"refused in 1": `8 {"Name":`, "refused in 2": "-1 ", "refused in 3": "21 eyJOYW1lIjoiQyIsImlkIjoi/yJ9", "refused in 4": "5000 ",
			"refused in 5": "2097152 ", "refused in 6": "39 " + event("Z", "", 1), "undeliverable out 0": "5173 ",
		}, letters)
		s.shows("/api/v1/networks/watch/refusals", `"source":"kafka"`, "topic @in, partition 0, offset 2: the record's value is null",
			"offset 5: the record is longer than the limit", `offset 6: the network has no event type`)
		s.status("watch", `"written":9,"undeliverable":1`)
	})
}

func TestTopicsAreMappedToNetworksAndTypes(t *testing.T) {
	r := newRig(t)
	r.create("@in", 1)
	r.create("@rows", 1)
	r.create("@keyed", 11)
	r.produce("@in", 0, event("D", "x", 1), event("C", "foobar", 2), `{"name":"D","timestamp":3,"attributes":{"id":"x"}}`)
	r.produce("@rows", 0, "OccurrenceTime;id", "4;x\r\n")
	s := r.start(r.rules("watch"), r.rules("count"), in, "--kafka-in=@rows?network=count&type=D&columns=OccurrenceTime+id&delimiter=;",
		"--kafka-out=@out?network=count&type=Three,D", "--kafka-out=@keyed?network=watch&key=id")
	r.expect("D x 1", "D x 3", "D x 4", "Three x 4")
	// Kafka's own tests have -790332482 for the murmur2 of foobar.
	r.same("foobar", string(r.read("@keyed", (-790332482&0x7fffffff)%11, 1)[0].Key))
	s.status("watch", `"accepted":1,"refused":0`, `"skipped":2`)
	s.status("count", `"accepted":3,"refused":0`, `"skipped":1`)

	page, err := os.ReadFile("../../docs/kafka.md")
	r.must(err)
	s.shows("/metrics", `portent_kafka_lag_records{network="count",partition="0",topic="@rows"} 0`, `portent_kafka_written_records_total{network="count"} 4`)
	metrics, err := s.Call("GET", "/metrics", nil)
	r.must(err)
	for _, found := range regexp.MustCompile(`# TYPE (portent_kafka_\w+)`).FindAllSubmatch(metrics, -1) {
		r.must(r.lacks(string(page), []string{"| `" + string(found[1]) + "` |"}))
	}
}

func TestSPEEDDsMessages(t *testing.T) {
	r := newRig(t)
	rules, err := process.FraudRules(eventClock)
	r.must(err)
	consumers := `"consumers": [{"name": "Out", "type": "File", "events": [{"name": "Transaction", "condition": "Transaction.amount_eur > 5"}]}], "producers"`
	s := r.start("--kafka-in=@in-events", "--kafka-out=@out-events?form=speedd")
	r.must(s.Save("fraud", []byte(strings.Replace(string(rules), `"producers"`, consumers, 1))))
	const line = "1457011685599,t%d,1,%s,c1,201703,620,1,2,3,724,5411,1,77,1,1,0,1,1,1,2,16,,,1,1,0\r\n"
	r.produce("@in-events", 0, fmt.Sprintf(line, 1, "2"), fmt.Sprintf(line, 2, "12.5"),
		`{"name":"Transaction","attributes":{"transaction_id":"t3","card_pan":"c2","amount_eur":9,"acquirer_country":1,"is_cnp":true}}`)
	records := r.read("@out-events", 0, 2)
	r.same("1", string(records[0].Key))
	r.must(r.lacks(string(records[0].Value), []string{
		`{"name":"Transaction","timestamp":1457011685599,"attributes":{"Name":"Transaction","OccurrenceTime":1457011685599,`,
		`"transaction_id":"t2","card_pan":"c1","card_country":620,"card_exp_date":1488326400000,"amount_eur":12.5,"acquirer_country":724`,
		`"Certainty":1`, `"EventId":"`, `"Cost":`, `"Duration":`,
	}))
	r.must(r.lacks(string(records[1].Value), []string{`"transaction_id":"t3"`, `"is_cnp":1`}))
}

// Pitfall 14.
func TestALoopOfTopicsIsRefusedAndAChainRuns(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.launch(in, "--kafka-out=@in").ends(2, "loop", "@in -> @in")
		r.start(r.rules("watch"), r.rules("watch", `"watch"`, `"next"`, `"C"`, `"Seen"`, "C.id", "Seen.id", `"Seen"`, `"Again"`),
			in+"?network=watch", "--kafka-out=@between?network=watch", "--kafka-in=@between?network=next", out+"?network=next")
		r.produce("@in", 0, event("C", "x", 1), event("C", "y", 2))
		r.expect("Again x 1", "Again y 2")
	})
}

func TestRulesThatCannotReadATopicLeaveItsRecords(t *testing.T) {
	r := newRig(t)
	s := r.start(r.rules("watch"), in+"?type=E", out)
	r.produce("@in", 0, `{"id":"x","OccurrenceTime":1}`)
	s.status("watch", `"state":"paused","reason":"the rules cannot read the topic @in: the network has no event type`, `"topic":"@in","lag":1`)
	r.save(s, "watch", "", `"C"`, `"E"`, "C.id", "E.id")
	r.expect("Seen x 1")
}

func (r *rig) save(s server, name, query string, replace ...string) {
	r.Helper()
	s.call("PUT", process.Path(name)+query, r.source(name, replace...))
}
