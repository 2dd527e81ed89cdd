//go:build unix

package kafka

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

func TestTheSimulatorProduces(t *testing.T) {
	r := newRig(t)
	r.create("@in", 1)
	r.create("@out", 1)
	simulator := process.Command(binary, "simulate", "fraud", "--kafka", r.broker, "--topic", r.name("@in"), "--history", "1h")
	r.must(simulator.Start())
	defer simulator.Process.Kill() //nolint:errcheck // It has usually ended.
	s := r.start("--rules", r.fraudRules(), in, out)
	r.read("@out", 0, 1)
	s.status("fraud", `"refused":0`)
	var payment map[string]any
	first := r.read("@in", 0, 1)[0]
	r.must(json.Unmarshal(first.Value, &payment))
	r.same(payment["card_pan"], string(first.Key))
	r.must(simulator.Process.Signal(os.Interrupt))
	r.must(simulator.Wait())
}
