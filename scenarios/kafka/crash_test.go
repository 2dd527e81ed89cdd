//go:build unix

package kafka

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

var (
	kills = flag.Int("kills", 12, "how often the server is killed")
	seed  = flag.Uint64("seed", 1, "of the events and the kills")
)

const eventClock = `{"clock": "event", "idle": 0}`

func (r *rig) fraudRules() string {
	rules, err := process.FraudRules(eventClock)
	r.must(err)
	path := filepath.Join(r.TempDir(), "fraud.json")
	r.must(os.WriteFile(path, rules, 0o600))
	return path
}

// Each stretch of events is in all three partitions before a server starts, so the documented order is that of their times.
// The inputs are written to a second topic, so that every batch has output and most kills fall into a transaction.
func TestKilledAtRandomTheOutputIsThatOfARun(t *testing.T) {
	broker := testservice.OwnKafka(t)
	t.Parallel()
	broker.Start()
	r, random := rigOn(t, broker.Address), rand.New(rand.NewPCG(*seed, 0))
	r.create("@in", 3)
	rules, workload := r.fraudRules(), payments.Workload{Cards: 400, Seed: *seed, Spacing: 300 * time.Millisecond}
	flags := []string{"--rules", rules, "--snapshot-every=256KiB", in, out, "--kafka-out=@echo?type=Transaction"}
	stream, stretch := workload.Stream(), 3000
	var all []string
	for round := range *kills {
		lines := strings.Fields(string(stream.Append(nil, stretch)))
		parts := make([][]string, 3)
		for _, line := range lines {
			partition := random.IntN(len(parts))
			parts[partition] = append(parts[partition], line)
		}
		all = append(all, lines...)
		producer := r.producer("")
		for partition, part := range parts {
			r.must(producer.SendMessages(r.records("@in", int32(partition), part...)))
		}
		r.must(producer.Close())

		s := r.launch(flags...)
		if random.IntN(6) > 0 && s.Reaches(s.Ready) {
			r.until(func() error {
				if accepted, err := s.Metric("portent_events_accepted_total"); err != nil || accepted == 0 {
					return fmt.Errorf("no event was read: %w", err)
				}
				return nil
			})
		}
		if round%12 == 5 {
			broker.Kill()
			broker.Start()
			r.reconnect()
		}
		// This is no wait for anything: it only spreads the kills over the server's work.
		<-time.After(time.Duration(random.IntN(60_000)) * time.Microsecond)
		r.same(-1, s.Kill())
	}

	s := r.start(flags...)
	r.expectARun(s, rules, all, workload.Time(len(all)).Add(time.Hour), func() { r.same(0, s.Stop()) })
}

// expectARun demands that @echo has the events, and that @out and the store have what "portent run" derives from them, and no more once the servers have stopped.
func (r *rig) expectARun(s server, rules string, events []string, until time.Time, stop func()) {
	input := filepath.Join(r.TempDir(), "all.jsonl")
	r.must(os.WriteFile(input, []byte(strings.Join(events, "\n")), 0o600))
	text, err := process.Command(binary, "run", rules, input, "--until", fmt.Sprint(until.UnixMilli())).Output()
	r.must(err)
	want := strings.Split(strings.TrimSpace(string(text)), "\n")

	for i, echo := range values(r.read("@echo", 0, len(events))) {
		if _, id, _ := strings.Cut(echo, `"transaction_id":`); !strings.Contains(events[i], id[:strings.IndexByte(id, ',')]) {
			r.Fatalf("input %d was %s, but the output has %s", i, events[i], echo)
		}
	}
	r.until(func() error { return s.MoveClock("fraud", until) })
	s.status("fraud", fmt.Sprintf(`"cursor":%d,`, len(want)))
	var stored []string
	r.until(func() (err error) {
		stored, err = s.Derived("fraud")
		return err
	})
	r.same(want, stored)
	r.read("@out", 0, len(want))
	stop()
	r.produce("@out", 0, "the end")
	r.same(append(want, "the end"), values(r.read("@out", 0, len(want)+1)))
	if r.Log(len(events), "events gave", len(want), "alerts"); len(want) < 100 {
		r.Error("that is too few to show anything")
	}
}
