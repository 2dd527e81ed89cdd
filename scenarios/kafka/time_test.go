//go:build unix

package kafka

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/testservice"
)

// Pitfall 2.
func TestEmptyPartitionsHoldNothingUp(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.create("@in", 3)
		r.produce("@in", 1, event("A", "x", 0), event("A", "y", 1200))
		r.start(r.rules("watch", idling...), in, out)
		r.expect("NoB x 1000", "NoB y 2200")
	})
}

// Pitfall 3: the B is behind many fetches' worth of records, and the other partition is far past the deadline.
func TestABacklogHoldsTime(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.create("@in", 2)
		r.produce("@in", 0, event("A", "x", 0), event("C", "end", 5000))
		r.produce("@in", 1, append(slices.Repeat([]string{event("B", strings.Repeat("-", 1000), 1)}, 5000), event("B", "x", 500))...)
		s := r.start(r.rules("watch", `"idle": 0`, `"idle": 1`), in, out)
		r.expect("Seen end 5000")
		s.status("watch", `"accepted":5003,"refused":0,"late":0`)
	})
}

// Pitfall 6.
func TestTheOrderAcrossPartitions(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.create("@a", 2)
		r.create("@b", 1)
		r.produce("@b", 0, event("C", "b1", 6), event("C", "b2", 7), event("C", "b3", 9))
		r.produce("@a", 1, event("C", "2099", 4070908800000), event("C", "a1", 7), `{"Name":"C","id":"timeless"}`, "{", event("C", "a2", 8))
		r.produce("@a", 0, event("C", "a3", 7), event("C", "a4", 7), event("C", "a5", 10))
		s := r.start(r.rules("watch"), "--kafka-in=@b", "--kafka-in=@a", out)
		r.expect("Seen b1 6", "Seen a3 7", "Seen a4 7", "Seen a1 7", "Seen timeless 7", "Seen b2 7", "Seen a2 8", "Seen b3 9", "Seen a5 10")
		s.status("watch", `"accepted":9,"refused":2,"late":0`)
	})
}

// Pitfall 22.
func TestTimersOverARestart(t *testing.T) {
	bothWays(t, func(r *rig) {
		r.create("@in", 2)
		r.produce("@in", 0, event("A", "x", 0), event("A", "y", 0))
		s := r.start(r.rules("watch"), in, out)
		s.status("watch", `"accepted":2`)
		s.Kill()
		r.produce("@in", 1, event("B", "x", 800))
		r.start(r.rules("watch", idling...), in, out)
		r.expect("NoB y 1000")
		r.produce("@in", 0, event("C", "end", 1_000_000))
		r.expect("NoB y 1000", "Seen end 1000000")
	})
}

func TestAnOpenTransactionHoldsTimeAndAnAbortedOneIsNotRead(t *testing.T) {
	r := newRig(t)
	r.create("@in", 2)
	producer := r.producer("@producer")
	defer producer.Close()
	begin := func(values ...string) {
		r.must(producer.BeginTxn())
		r.must(producer.SendMessages(r.records("@in", 1, values...)))
	}
	begin(event("C", "aborted", 0))
	r.must(producer.AbortTxn())
	begin(event("B", "x", 500))
	r.produce("@in", 0, event("A", "x", 0), event("C", "end", 5000))
	s := r.start(r.rules("watch", idling...), in, out)
	s.status("watch", `"accepted":0`, `{"partition":0,"offset":0,"lag":2},{"partition":1,"offset":2,"lag":1}`)
	r.must(producer.CommitTxn())
	r.expect("Seen end 5000")
	s.status("watch", `"accepted":3,"refused":0,"late":0`, `"topic":"@in","lag":0`)
}

// Pitfalls 3 and 24. A network without topics, whose window is twice as long, shows that the time has passed.
func TestABrokerThatIsDownHoldsTime(t *testing.T) {
	broker := testservice.OwnKafka(t)
	t.Parallel()
	broker.Start()
	r := rigOn(t, broker.Address)
	flags := []string{
		r.rules("watch", idling...), r.rules("watch", `"watch"`, `"witness"`, idling[0], idling[1], "1000", "2000"),
		in + "?network=watch", out + "?network=watch",
	}
	s := r.start(flags...)
	r.produce("@in", 0, event("C", "first", 0))
	r.expect("Seen first 0")
	broker.Kill()
	s.status("watch", `"reading":{"state":"failing"`)
	s.call("POST", "/api/v1/networks/watch/events", "["+event("A", "x", 0)+","+event("C", "meanwhile", 1)+"]")
	for round := range 2 {
		s.call("POST", "/api/v1/networks/witness/events", event("A", "x", round*1_000_000))
		s.status("witness", fmt.Sprintf(`"cursor":%d`, round+1))
		s.status("watch", `"cursor":2`, `"reading":{"state":"failing"`, `"writing":{"state":"failing"`)
		if round == 0 {
			r.same(0, s.Stop())
			s = r.start(flags...)
		}
	}
	broker.Start()
	r.reconnect()
	r.expect("Seen first 0", "Seen meanwhile 1", "NoB x 1000")
	s.status("watch", `"reading":{"state":"active"`, `"writing":{"state":"active"`)
}
