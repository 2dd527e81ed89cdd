package main

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/portent-cep/portent/internal/client"
)

func TestTheDemoHasAPastAndAPresentAndLeavesNothingBehind(t *testing.T) {
	if runtime.GOOS == "windows" || testing.Short() {
		t.Skip("the demo takes a few seconds, and is ended by a signal")
	}
	temporary := t.TempDir()
	var messages strings.Builder
	demo := exec.Command("portent", "demo", "fraud", "--listen", "127.0.0.1:0")
	demo.Env, demo.Stderr = append(os.Environ(), "TMPDIR="+temporary), &messages
	out, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = demo.Process.Signal(syscall.SIGINT)
		err := demo.Wait()
		if left, _ := filepath.Glob(temporary + "/*"); err != nil || left != nil || !strings.HasSuffix(messages.String(), "ends the demo.\n") {
			t.Errorf("the demo ended with %v, and left %v:\n%s", err, left, &messages)
		}
	}()
	line, _ := bufio.NewReader(out).ReadString('\n')
	network := client.Network{Server: regexp.MustCompile(`http://[^/]+`).FindString(line), Name: "fraud"}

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
	err = network.Call(t.Context(), http.MethodGet, "/desk/overview", nil, &overview)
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
