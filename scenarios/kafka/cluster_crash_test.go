//go:build unix

package kafka

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/scenarios/internal/payments"
)

var mishaps = flag.Int("mishaps", 7, "how many befall the cluster; the first seven are one of each kind")

// Each stretch of events reaches all three partitions in one transaction, so the documented order is that of their times.
// The events have no key. They are also written to a second topic, so that most mishaps fall into a transaction.
func TestThroughMishapsAClustersOutputIsThatOfARun(t *testing.T) {
	broker := testservice.OwnKafka(t)
	t.Parallel()
	broker.Start()
	r, random := rigOn(t, broker.Address).inCluster(), rand.New(rand.NewPCG(*seed, 0))
	r.create("@in", 3)
	rules, workload := r.fraudRules(), payments.Workload{Cards: 400, Seed: *seed, Spacing: 300 * time.Millisecond}
	f := r.fleet(3, "--rules", rules, "--snapshot-every=512KiB", "--journal-size=4MiB", in, out, "--kafka-out=@echo?type=Transaction")

	stream := workload.Stream()
	var all []string
	feed := func(stretches, events int) {
		producer := r.producer("@producer")
		defer producer.Close()
		for range stretches {
			var records []*sarama.ProducerMessage
			for _, line := range strings.Fields(string(stream.Append(nil, events))) {
				all, records = append(all, line), append(records, r.records("@in", random.Int32N(3), line)...)
			}
			r.must(producer.BeginTxn())
			r.must(producer.SendMessages(records))
			r.must(producer.CommitTxn())
		}
	}
	replace := func(s server, end func() int, status int) {
		f.drop(s)
		r.same(status, end())
		f.add(max(0, 3-len(f.servers)))
	}
	freeze := func(s server) {
		f.drop(s).signal(syscall.SIGSTOP)
		f.settle()
		// It wakes to find the others in the middle of their work.
		feed(2, 500)
		s.signal(syscall.SIGCONT)
		f.servers = append(f.servers, s)
	}
	kinds := []struct {
		name   string
		befall func(home, other server)
	}{
		{"the home is killed", func(home, _ server) { replace(home, home.Kill, -1) }},
		{"the home is frozen", func(home, _ server) { freeze(home) }},
		{"a server is added", func(_, _ server) { f.add(max(0, 4-len(f.servers))) }},
		{"another server is killed", func(_, other server) { replace(other, other.Kill, -1) }},
		{"the broker is restarted", func(_, other server) {
			broker.Kill()
			other.answers("GET /api/v1/networks/fraud/derived?limit=1", "", `"next":1`)
			if *mishaps > 7 {
				other.answers("POST /api/v1/networks/fraud/clock", `{"until":0}`, `"status":50`)
			}
			broker.Start()
			r.reconnect()
		}},
		{"another server is frozen", func(_, other server) { freeze(other) }},
		{"the home is stopped", func(home, _ server) { replace(home, home.Stop, 0) }},
	}
	for round := range *mishaps {
		kind, home := kinds[round%len(kinds)], f.settle()["fraud"]
		if round >= len(kinds) {
			kind = kinds[random.IntN(len(kinds))]
		}
		began := time.Now()
		feed(3, 1000)
		// This is no wait for anything: it only spreads the mishaps over the servers' work.
		<-time.After(time.Duration(random.IntN(60_000)) * time.Microsecond)
		kind.befall(home, f.besides(home))
		feed(1, 500)
		t.Log(kind.name, time.Since(began).Round(time.Millisecond))
	}

	s := f.besides(f.settle()["fraud"])
	r.expectARun(s, rules, all, workload.Time(len(all)).Add(time.Hour), func() {
		// The journal has been trimmed, and the desk has seen each alert.
		s.shows("/api/v1/networks/fraud/desk?settle", `"behind":0`, `"failing":false`)
		r.until(func() error {
			if size, err := f.settle()["fraud"].Metric("portent_journal_bytes"); err != nil || size > 8<<20 {
				return fmt.Errorf("the journal has %v bytes: %w", size, err)
			}
			return nil
		})
		f.stop()
	})
}
