package testservice

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Kafka returns the address of the broker that all tests share, so their topics need names of their own.
// Without PORTENT_TEST_KAFKA it skips the test, or fails it if CI is set.
func Kafka(t testing.TB) string {
	t.Helper()
	return address(t, "PORTENT_TEST_KAFKA")
}

// Broker is one that a test has to itself, and may kill. See .ci/kafka for what its Folder may hold.
type Broker struct {
	Folder string
	// Address is set by the first Start, and stays.
	Address string
	t       testing.TB
}

// OwnKafka returns a broker that is yet to be started. It skips as Kafka does, and also under -short.
func OwnKafka(t testing.TB) *Broker {
	t.Helper()
	if Kafka(t); testing.Short() {
		t.Skip("a broker of its own takes too long for -short")
	}
	b := &Broker{Folder: t.TempDir(), t: t}
	t.Cleanup(b.Kill)
	return b
}

// Start returns when the broker answers, with the data that it had.
func (b *Broker) Start() { b.Address = b.run("start") }

// Kill ends the broker as a crash would.
func (b *Broker) Kill() { b.run("stop") }

func (b *Broker) run(verb string) string {
	b.t.Helper()
	_, here, _, _ := runtime.Caller(0)
	var log strings.Builder
	cmd := exec.Command(filepath.Join(filepath.Dir(here), "..", "..", ".ci", "kafka"), verb, b.Folder)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		b.t.Fatalf(".ci/kafka %s: %v\n%s", verb, err, &log)
	}
	return strings.TrimSpace(string(out))
}
