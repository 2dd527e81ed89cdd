package traffic

import (
	"context"
	"encoding/json"
	"log/slog"
	"math"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/client"
	"github.com/portent-cep/portent/server"
)

func serve(t *testing.T, data string, c *Corridor) (network client.Network, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ready, ended := make(chan net.Addr, 1), make(chan error, 1)
	go func() {
		ended <- server.Run(ctx, server.Config{
			Listen: "127.0.0.1:0", Data: data, Kinds: []epn.Kinds{agents.Builtin(), decision.Kinds()}, Rules: map[string][]byte{"traffic": c.Rules()},
			Log: slog.New(slog.DiscardHandler), OnReady: func(address net.Addr) { ready <- address },
		})
	}()
	select {
	case address := <-ready:
		network = client.Network{Server: "http://" + address.String(), Name: "traffic"}
	case err := <-ended:
		t.Fatal(err)
	}
	return network, func() {
		cancel()
		must(0, <-ended)
	}
}

func TestALiveRoadObeysItsServerAndALimitSurvivesARestart(t *testing.T) {
	if testing.Short() {
		t.Skip("the server has tests of its own for races")
	}
	c, data, ctx := must(Open("short-ramps")), t.TempDir(), t.Context()
	c.Plant.DurationMinutes = 70
	network, stop := serve(t, data, c)
	live := must(Connect(ctx, c, network, dayStart, 3, true))
	var heard int
	live.Also, live.Hear = []string{"MeteringLimits"}, func(string, json.RawMessage) { heard++ }
	must(0, live.RunTo(ctx, live.Now().Add(70*time.Minute)))
	for policy, road := range map[string]*Road{Full: live.Road, None: live.Twin} {
		if want := run(t, Trial{Corridor: c, Policy: policy, First: 3, Runs: 1, Noisy: true}); road.Totals != want.Totals || live.Road.Totals == live.Twin.Totals {
			t.Errorf("%s gives %+v live, and %+v in a trial", policy, road.Totals, want.Totals)
		}
	}

	must(0, network.Call(ctx, http.MethodPost, "/events", []byte(`{"Name": "setMeteringRateLimits", "location": "ramp-02", "upperLimit": 90}`), nil))
	stop()
	live.network, stop = serve(t, data, c)
	defer stop()
	must(0, live.Strike("", 0))
	must(0, live.RunTo(ctx, live.Now().Add(3*time.Minute)))
	if flow := live.Road.ramps[0].flow; math.Abs(flow-90) > 1e-9 || heard != 1 {
		t.Errorf("%v vehicles an hour pass the signal, after %d answers", flow, heard)
	}
	if live.Strike("nowhere", 1) == nil {
		t.Error("an incident may be anywhere")
	}
}
