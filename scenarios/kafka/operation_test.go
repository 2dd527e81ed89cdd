//go:build unix

package kafka

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// Pitfall 21.
func TestACountGoesOnAfterACrash(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.start(r.rules("count"), in, out)
		r.produce("@in", 0, event("D", "x", 1), event("D", "x", 2))
		s.status("count", `"accepted":2`)
		s.Kill()
		r.produce("@in", 0, event("D", "x", 3))
		s = r.start(in, out)
		r.expect("Three x 3")
		s.Kill()
		r.start(in, out)
		r.produce("@in", 0, event("D", "y", 4), event("D", "y", 5), event("D", "y", 6))
		r.expect("Three x 3", "Three y 6")
	})
}

func TestOperationsKeepTheOffsets(t *testing.T) {
	bothWays(t, func(r *rig) {
		s := r.start(r.rules("watch"), in+"?shared=true", out)
		state := func(state string) {
			s.call("PUT", "/ProtonOnWebServerAdmin/resources/instances/watch", `{"action":"ChangeState","state":"`+state+`"}`)
		}
		r.produce("@in", 0, event("C", "a", 1))
		r.expect("Seen a 1")
		state("stop")
		r.produce("@in", 0, event("C", "b", 2))
		s.status("watch", `"reason":"the network is not running"`, `"topic":"@in","lag":1`)
		state("start")
		r.expect("Seen a 1", "Seen b 2")
		r.save(s, "watch", "?fresh=true")
		r.produce("@in", 0, event("Other", "", 3), event("A", "x", 3))
		s.status("watch", `"accepted":3`)
		// The longer window is caught up from what Kafka gave the journal.
		r.save(s, "watch", "", "1000", "2000")
		r.produce("@in", 0, event("C", "c", 5000))
		r.expect("Seen a 1", "Seen b 2", "NoB x 2003", "Seen c 5000")
		explained, err := s.Call("POST", "/api/v1/networks/watch/explain/alert", []byte(`{"cursor": 4}`))
		r.must(errors.Join(err, r.lacks(string(explained), []string{`"Name":"C"`, `"id":"c"`})))
		r.until(func() error {
			offsets, err := r.admin().ListConsumerGroupOffsets(r.prefix+".watch", map[string][]int32{r.name("@in"): {0}})
			if err == nil && offsets.GetBlock(r.name("@in"), 0).Offset != 5 {
				err = fmt.Errorf("the group is at %+v", offsets.GetBlock(r.name("@in"), 0))
			}
			return err
		})
	})
}

// Pitfall 24. The output stalls since its topic is gone.
func TestAStalledOutputPausesReading(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.create("@in", 1)
		r.create("@out", 1)
		s := r.start(r.rules("watch"), in, out)
		r.remove("@out")
		r.produce("@in", 0, event("C", "first", 0))
		s.status("watch", `"state":"paused","reason":"the output is behind"`, `"writing":{"state":"failing"`)
		r.produce("@in", 0, slices.Repeat([]string{event("C", "x", 1)}, 3000)...)
		s.status("watch", `"accepted":1,`, `"topic":"@in","lag":3000`)
		s.shows("/metrics", `portent_kafka_lag_records{network="watch",partition="0",topic="@in"} 3000`, `portent_kafka_failing{direction="out",network="watch"} 1`)
		r.create("@out", 1)
		r.produce("@in", 0, event("C", "last", 2))
		r.expect(slices.Concat([]string{"Seen first 0"}, slices.Repeat([]string{"Seen x 1"}, 3000), []string{"Seen last 2"})...)
	})
}

func (r *rig) remove(topic string) {
	r.must(r.admin().DeleteTopic(r.name(topic)))
	r.until(func() error {
		topics, err := r.admin().ListTopics()
		if _, found := topics[r.name(topic)]; found {
			err = fmt.Errorf("%s is still there", topic)
		}
		return err
	})
}

func TestTopicsThatChange(t *testing.T) {
	r := newRig(t)
	r.create("@in", 1)
	r.produce("@in", 0, event("C", "before", 0))
	flags := []string{r.rules("watch"), in + "?start=latest", out}
	s := r.start(flags...)
	s.status("watch", `{"partition":0,"offset":1,"lag":0}`)
	r.must(r.admin().CreatePartitions(r.name("@in"), 2, nil, false))
	r.awaitPartition("@in", 1)
	r.produce("@in", 1, event("C", "added", 1))
	r.expect("Seen added 1")

	r.same(0, s.Stop())
	r.produce("@in", 0, event("C", "lost", 2), event("C", "lost", 2), event("C", "kept", 3))
	r.must(r.admin().DeleteRecords(r.name("@in"), map[int32]int64{0: 3}))
	s = r.start(flags...)
	s.status("watch", `"lost":2`)
	s.logs("Kafka has deleted records before they were read")
	r.expect("Seen added 1", "Seen kept 3")

	r.remove("@in")
	s.status("watch", "topic @in does not exist")
	r.create("@in", 1)
	r.produce("@in", 0, slices.Repeat([]string{event("C", "anew", 4)}, 6)...)
	r.expect(append([]string{"Seen added 1", "Seen kept 3"}, slices.Repeat([]string{"Seen anew 4"}, 6)...)...)
	s.logs("deleted and made again")
}

func TestASecondServerIsRefused(t *testing.T) {
	r := newRig(t)
	rules := r.rules("watch")
	first, other := r.start(rules, in, out), *r
	r.produce("@in", 0, event("C", "w", 0))
	r.expect("Seen w 0")
	calm := len(first.Log())
	other.data = filepath.Join(t.TempDir(), "other")
	other.launch(rules, in, "--kafka-out=@else").ends(1, "another server has the topic @in", r.data)
	refused := other.launch(rules, "--kafka-in=@else", out)
	refused.ends(1, "another server has the topic @out")
	id := regexp.MustCompile(`--kafka-take-over (\w+)`).FindStringSubmatch(refused.Log())[1]
	other.launch(rules, in, out, "--kafka-take-over", id).ends(1, "another server is running", "stop it first")
	apart := other.start(rules, in, "--kafka-out=@apart", "--kafka-group=@apart")

	r.produce("@in", 0, event("C", "x", 1))
	r.expect("Seen w 0", "Seen x 1")
	r.expectIn("@apart", "Seen w 0", "Seen x 1")
	if r.same(0, first.Stop()); strings.Contains(first.Log()[calm:], "cannot write") {
		t.Error("the first server was disturbed")
	}
	apart.Kill()
	other.start(rules, in, out, "--kafka-take-over", id)
	r.launch(rules, in, out).ends(1, "another server has the topic", other.data)
	r.produce("@in", 0, event("C", "y", 2))
	r.expect("Seen w 0", "Seen x 1", "Seen y 2")
}

func TestARestoredBackup(t *testing.T) {
	r := newRig(t)
	s, restored := r.start(r.rules("watch"), in, out), *r
	r.produce("@in", 0, event("C", "a", 1))
	r.expect("Seen a 1")
	restored.data = filepath.Join(t.TempDir(), "backup")
	if log, err := process.Command(binary, "backup", "--data", r.data, restored.data).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	r.produce("@in", 0, event("C", "b", 2))
	r.expect("Seen a 1", "Seen b 2")
	restored.launch(in, out).ends(1, "another server is running")

	// A server that only seemed dead gives way when it wakes.
	paused, err := os.FindProcess(s.ID())
	r.must(err)
	r.must(paused.Signal(syscall.SIGSTOP))
	restored.start(in, out).logs("as after a restored backup")
	r.expect("Seen a 1", "Seen b 2", "Seen b 2")
	r.must(paused.Signal(syscall.SIGCONT))
	s.ends(1, "another server has taken the topic")
	r.produce("@in", 0, event("C", "c", 3))
	r.expect("Seen a 1", "Seen b 2", "Seen b 2", "Seen c 3")
	records := r.read("@out", 0, 3)
	r.same(records[1].Value, records[2].Value)
}

func TestAWarmEditIsNotMisledBySkippedRecords(t *testing.T) {
	r := newRig(t)
	s := r.start(r.rules("count"), in+"?shared=true", out)
	r.produce("@in", 0, event("Other", "", 1), event("D", "x", 1))
	s.status("count", `"accepted":1`, `"skipped":1`)
	r.save(s, "count", "", `"events": [`, `"events": [{"name": "Other"},`, `"times": 3`, `"times": 2`)
	r.produce("@in", 0, event("D", "x", 2))
	r.expect("Three x 2")
}
