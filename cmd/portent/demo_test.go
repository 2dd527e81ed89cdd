package main

import (
	"bufio"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/portent-cep/portent/internal/client"
)

// startDemo returns when a scenario is ready. At the test's end the demo must stop cleanly and leave nothing behind.
func startDemo(t *testing.T, scenario string) client.Network {
	if runtime.GOOS == "windows" || testing.Short() {
		t.Skip("the demo takes a few seconds, and is ended by a signal")
	}
	temporary := t.TempDir()
	var messages strings.Builder
	demo := exec.Command("portent", "demo", scenario, "--listen", "127.0.0.1:0")
	demo.Env, demo.Stderr = append(os.Environ(), "TMPDIR="+temporary), &messages
	out, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = demo.Process.Signal(syscall.SIGINT)
		err := demo.Wait()
		if left, _ := filepath.Glob(temporary + "/*"); err != nil || left != nil || !strings.HasSuffix(messages.String(), "ends the demo.\n") {
			t.Errorf("the demo ended with %v, and left %v:\n%s", err, left, &messages)
		}
	})
	line, _ := bufio.NewReader(out).ReadString('\n')
	return client.Network{Server: regexp.MustCompile(`http://[^/]+`).FindString(line), Name: scenario}
}

func TestTheMarketDemoHasGraphsWithAPastAndServiceLevels(t *testing.T) {
	network := startDemo(t, "market")
	var together, leading struct{ Steps []struct{ Edges int } }
	err := errors.Join(network.Call(t.Context(), http.MethodGet, "/graphs/Together/activity?step=60000", nil, &together),
		network.Call(t.Context(), http.MethodGet, "/graphs/Leading/activity?step=60000", nil, &leading))
	// Two sectors of seven become one in the second regime, which adds up to 49 edges.
	if err != nil || len(together.Steps) < 30 || together.Steps[25].Edges < together.Steps[10].Edges+25 || len(leading.Steps) < 20 {
		t.Errorf("the edges by minute are %v and %v: %v", together, leading, err)
	}
	var service struct {
		Declared bool
		Shed     int
		Dials    []struct{ Name, Usual string }
	}
	err = network.Call(t.Context(), http.MethodGet, "/service", nil, &service)
	if err != nil || !service.Declared || service.Shed > 0 || !slices.Contains(service.Dials, struct{ Name, Usual string }{"implementation of Twins", "portable"}) {
		t.Errorf("the service is %+v: %v", service, err)
	}
}

func TestTheFraudDemoHasAPastAndAPresent(t *testing.T) {
	network := startDemo(t, "fraud")
	for _, state := range []string{"new", "escalated", "fraud", "genuine"} {
		var page struct{ Total int }
		if err := network.Call(t.Context(), http.MethodGet, "/cases?state="+state, nil, &page); err != nil || page.Total == 0 {
			t.Errorf("%d cases are %s: %v", page.Total, state, err)
		}
	}
	var overview struct {
		All  struct{ Took int64 }
		Ages []struct{ Cases int }
	}
	const minute = 60_000
	err := network.Call(t.Context(), http.MethodGet, "/desk/overview", nil, &overview)
	if err != nil || overview.All.Took < 10*minute || overview.All.Took > 40*minute || overview.Ages[1].Cases == 0 || overview.Ages[2].Cases == 0 {
		t.Errorf("the cases should have waited for minutes: %+v, %v", overview, err)
	}
	var refused struct{ Refusals []struct{ Kind string } }
	if err := network.Call(t.Context(), http.MethodGet, "/refusals", nil, &refused); err != nil || len(refused.Refusals) != 2 {
		t.Errorf("only the broken terminal's records should be refused or late: %+v, %v", refused, err)
	}
	stream, _, err := websocket.DefaultDialer.DialContext(t.Context(), "ws"+network.Server[len("http"):]+"/api/v1/networks/fraud/stream", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	if _, event, err := stream.ReadMessage(); err != nil || !strings.Contains(string(event), `"EventId"`) {
		t.Errorf("no live event: %s, %v", event, err)
	}
}
