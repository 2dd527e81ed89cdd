//go:build unix

package kafka

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

var openKeys = flag.Int("keys", 1_000_000, "how many the recovery benchmark opens")

// BenchmarkRecovery times how long the fraud network takes no event after a server is lost. Each loss finds 50,000 events since the last snapshot.
func BenchmarkRecovery(b *testing.B) {
	const timeout, batch, sinceSnapshot = 6 * time.Second, 5000, 50_000
	for b.Loop() {
		r := rigOn(b, testservice.Kafka(b))
		// Only a clean stop makes a snapshot.
		r.cluster = []string{"--cluster=trial", fmt.Sprint("--cluster-timeout=", timeout), "--snapshot-every=1TiB", "--postgres", testservice.Postgres(b)}
		f := r.fleet(3, "--rules", r.fraudRules())
		stream, posts := payments.Workload{Cards: 1000 * *openKeys, Seed: 1, Spacing: 10 * time.Microsecond}.Stream(), 0
		post := func(s server, events int) {
			posts++
			body := stream.Append(nil, events)
			r.until(func() error {
				_, err := s.Post("fraud", fmt.Sprint(posts), body)
				return err
			})
		}
		var status struct{ Keys int }
		for home := f.settle()["fraud"]; status.Keys < *openKeys; {
			post(home, batch)
			text, err := home.Call("GET", process.Path("fraud")+"/status", nil)
			r.must(err)
			r.must(json.Unmarshal(text, &status))
		}
		for _, s := range f.servers {
			resident, err := s.Metric("process_resident_memory_bytes")
			r.must(err)
			b.ReportMetric(resident/(1<<20), map[bool]string{true: "home-MiB", false: "other-MiB"}[s == f.settle()["fraud"]])
		}
		lose := func(name string, homeIsLost bool, end func(server)) {
			lost := f.settle()["fraud"]
			if !homeIsLost {
				lost = f.besides(lost)
			}
			began := time.Now()
			end(f.drop(lost))
			post(f.servers[0], 100)
			b.ReportMetric(time.Since(began).Seconds(), name+"-s")
			f.add(1)
			post(f.settle()["fraud"], 100)
		}
		lose("home-stopped", true, func(s server) { s.Stop() })
		for range sinceSnapshot / batch {
			post(f.servers[0], batch)
		}
		lose("other-killed", false, func(s server) { s.Kill() })
		lose("home-killed", true, func(s server) { s.Kill() })
		b.ReportMetric(timeout.Seconds(), "timeout-s")
		b.ReportMetric(0, "ns/op")
		f.servers[0].call("DELETE", process.Path("fraud"), "")
	}
}
