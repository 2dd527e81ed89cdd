package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/portent-cep/portent/internal/offload"
	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

type processorAsGPU struct{ pairwise.Member }

func (processorAsGPU) Name() string { return pairwise.GPU }

// startAccel runs the portent-accel on the PATH with the device that PORTENT_TEST_ACCEL names, as .ci/fpga
// asks. Without that, its server runs in this process, on the processor.
func startAccel(t *testing.T) (address, implementation string, kill func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	kill = func() { cancel(); running.Wait() }
	t.Cleanup(kill)

	device := os.Getenv("PORTENT_TEST_ACCEL")
	implementation = strings.TrimSuffix(cmp.Or(device, pairwise.GPU), "-sim")
	if device == "" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		server := offload.Server{Member: processorAsGPU{pairwise.NewPortable(1)}, Log: slog.New(slog.DiscardHandler)}
		running.Go(func() { _ = server.Serve(ctx, listener) })
		return listener.Addr().String(), implementation, kill
	}

	accel := exec.CommandContext(ctx, "portent-accel", "--device", device, "--listen", "127.0.0.1:0")
	log, _ := accel.StderrPipe()
	if err := accel.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(log); address == "" && lines.Scan(); {
		t.Log(lines.Text())
		_, address, _ = strings.Cut(lines.Text(), " address=")
	}
	if running.Go(func() { _ = accel.Wait() }); address == "" {
		t.Fatal("portent-accel did not start")
	}
	return address, implementation, kill
}

func accelRules(t *testing.T, v pairwisetest.Vector, implementation string) (path string) {
	t.Helper()
	path = t.TempDir() + "/pairs.json"
	writeFile(t, path, fmt.Sprintf(`{"epn": {"name": "Pairs", "time": {"clock": "event", "idle": 0},
	"events": [
	  {"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]},
	  {"name": "Pair", "attributes": [{"name": "a", "type": "String"}, {"name": "b", "type": "String"}, {"name": "value", "type": "Double"}]}],
	"epas": [{"name": "Pairs", "epaType": "Correlation", "implementation": %q, "parameters": %s,
	  "inputEvents": [{"name": "Tick", "series": "Tick.symbol", "expression": "Tick.price"}],
	  "derivedEvents": [{"name": "Pair", "expressions": {"a": "pair.a", "b": "pair.b", "value": "pair.value"}}]}]}}`, implementation, v.Parameters))
	return path
}

func runTicks(rules string, flags ...string) *exec.Cmd {
	run := exec.Command("portent", append([]string{"run", rules, "-", "--format", "csv", "--event-type", "Tick"}, flags...)...)
	run.Env, run.Stderr = append(os.Environ(), "GORACE=atexit_sleep_ms=0"), new(strings.Builder)
	return run
}

func rowsOf(t *testing.T, v pairwisetest.Vector, rules string, flags ...string) (rows, messages string) {
	t.Helper()
	run := runTicks(rules, append(flags, "--sort")...)
	run.Stdin = strings.NewReader(string(v.Ticks))
	out, _ := run.Output()
	if got := strings.Count(string(out), "\n"); got != len(v.Rows) {
		t.Fatalf("%s: %d rows, want %d\n%s", v.Name, got, len(v.Rows), run.Stderr)
	}
	return string(out), fmt.Sprint(run.Stderr)
}

func vectorNamed(name string) pairwisetest.Vector {
	for _, v := range pairwisetest.Vectors() {
		if v.Name == name {
			return v
		}
	}
	panic("there is no vector " + name)
}

func TestAccelChangesNoRow(t *testing.T) {
	address, implementation, _ := startAccel(t)
	vectors := pairwisetest.Vectors()
	if testing.Short() {
		vectors = vectors[:1]
	}
	for _, v := range vectors {
		want, _ := rowsOf(t, v, accelRules(t, v, pairwise.Portable))
		got, messages := rowsOf(t, v, accelRules(t, v, implementation), "--accel", address)
		if got != want || !strings.HasSuffix(messages, " computed by portent-accel, 0 here\n") {
			t.Errorf("%s: the rows are the same: %v\n%s", v.Name, got == want, messages)
		}
	}
}

func TestAccelKilledInMidRun(t *testing.T) {
	address, implementation, kill := startAccel(t)
	v := vectorNamed("hy-sliding")
	rules := accelRules(t, v, implementation)
	want, messages := rowsOf(t, v, rules)
	if strings.Count(messages, "no "+implementation+" is at hand") != 1 {
		t.Errorf("without --accel, want one warning:\n%s", messages)
	}

	run := runTicks(rules, "--accel", address)
	input, _ := run.StdinPipe()
	output, _ := run.StdoutPipe()
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	half, rows := len(v.Ticks)/2, bufio.NewReader(output)
	_, _ = input.Write(v.Ticks[:half])
	first, _ := rows.ReadString('\n')
	kill()
	_, _ = input.Write(v.Ticks[half:])
	input.Close()
	rest, _ := io.ReadAll(rows)

	if err := run.Wait(); err != nil || first+string(rest) != want {
		t.Errorf("the run ended with %v; the rows are the same: %v", err, first+string(rest) == want)
	}
	told := regexp.MustCompile(`(?s)warning: Pairs: a window was computed here.* [1-9]\d* computed by portent-accel, [1-9]\d* here\n$`)
	if t.Log(run.Stderr); !told.MatchString(fmt.Sprint(run.Stderr)) {
		t.Error("the operator is not told")
	}
}

func TestAccelInServe(t *testing.T) {
	address, implementation, kill := startAccel(t)
	v := vectorNamed("hy-sliding")
	base := "http://" + startServe(t, t.TempDir(), []string{"serve", "--rules", accelRules(t, v, implementation), "--accel", address})
	read := func(response *http.Response, err error) string {
		t.Helper()
		if err != nil || response.StatusCode/100 != 2 {
			t.Fatal(response, err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	send := func(header string, lines []string, wants ...string) {
		t.Helper()
		read(http.Post(base+"/api/v1/networks/Pairs/events?type=Tick", "text/csv", strings.NewReader(header+strings.Join(lines, ""))))
		metrics := read(http.Get(base + "/metrics"))
		for _, want := range wants {
			if !regexp.MustCompile(want).MatchString(metrics) {
				t.Errorf("the metrics lack %s", want)
			}
		}
	}
	lines := strings.SplitAfter(string(v.Ticks), "\n")
	half, label := len(lines)/2, `\{implementation="`+implementation+`"\} `
	send(lines[0], lines[1:half], `portent_accel_up\S+ 1`, "portent_correlation_windows_total"+label+"[1-9]", "portent_correlation_fallbacks_total"+label+"0")
	kill()
	send(lines[0], lines[half:], `portent_accel_up\S+ 0`, "portent_correlation_fallbacks_total"+label+"[1-9]")
}

func TestAccelFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"--accel 7411":                            "--accel must be a host and a port",
		"--accel http://127.0.0.1:7411":           "--accel must be a host and a port",
		"--accel 127.0.0.1:0":                     "--accel must be a host and a port",
		"--accel 127.0.0.1:1 --accel 127.0.0.1:1": "twice",
		"--accel-timeout 0":                       "must be more than 0",
	} {
		var said strings.Builder
		if status := execute(strings.Fields("run none.json - "+flags), nil, &said, &said); status != exitWrongCall || !strings.Contains(said.String(), want) {
			t.Errorf("%s: status %d and %q, want %q", flags, status, said.String(), want)
		}
	}
}
