package offload

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

func TestWindowsCrossUnchanged(t *testing.T) {
	r := start(t, honest, Options{})
	if !testing.Short() {
		pairwisetest.MeetsVectors(t, r.clients[0], 1e-9)
	}
	pairwisetest.ChangesNoRow(t, r.clients[0], pairwisetest.Size{Markets: 8, Series: 20, Bars: 30})
}

func TestWindowsAndBatchesOfManyFrames(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves megabytes")
	}
	r := start(t, standIn(func(w *pairwise.Window, sink pairwise.Sink) error {
		sink.Offer(new(pairwise.Family).Compute(&pairwise.Job{Implementation: pairwise.Portable, Window: w}).Rows, 1e-9)
		return nil
	}), Options{Timeout: time.Minute})
	long := &pairwise.Window{Measure: pairwise.Pearson, Series: 2, Watched: 2, Length: 1 << 18}
	for i := range 2 * long.Length {
		long.Values = append(long.Values, float64(i%7%2*2-1)/(1<<9))
	}
	for _, w := range []*pairwise.Window{long, window(pairwise.HayashiYoshida, 560, 5)} {
		if err := r.compute(t, w); err != nil || w.Pairs() <= maxBatch && 8*w.Samples() <= maxPayload {
			t.Errorf("%v with %d pairs and %d samples", err, w.Pairs(), w.Samples())
		}
	}
}

func TestManyNetworksAtOnce(t *testing.T) {
	r := start(t, honest, Options{Timeout: time.Minute})
	var networks sync.WaitGroup
	for i := range 3 * maxIdle {
		networks.Go(func() {
			if err := r.compute(t, window(pairwise.Measure(i%4), 12, 20)); err != nil {
				t.Error(err)
			}
		})
	}
	networks.Wait()
}

func TestDamageAtAnyByteChangesNoRow(t *testing.T) {
	w := window(pairwise.HayashiYoshida, 3, 10)
	for _, harm := range []string{"cut", "flip"} {
		for at, harmed := 0, true; harmed; at++ {
			var hit atomic.Bool
			listener := listen(t)
			stop := serve(t, meddler{listener, func(offset int, data []byte) ([]byte, bool) {
				i := at - offset
				if i < 0 || i >= len(data) {
					return data, true
				}
				if hit.Store(true); harm == "cut" {
					return data[:i], false
				}
				// The connection ends too, or a length that has grown would be waited for.
				data[i] ^= 0x10
				return data, false
			}}, honest)
			r := connect(t, listener, Options{})
			err := r.compute(t, w)
			if harmed = hit.Load(); harmed != (err != nil) || !harmed && at < 100 {
				t.Fatalf("%s at byte %d: %v", harm, at, err)
			}
			r.Close()
			_ = stop()
		}
	}
}

func TestFaultyDevices(t *testing.T) {
	offers := func(times int, p pairwise.Pair) standIn {
		return func(_ *pairwise.Window, sink pairwise.Sink) error {
			for range times {
				sink.Offer([]pairwise.Pair{p}, 1e-4)
			}
			return nil
		}
	}
	for want, device := range map[string]standIn{
		"had promised to be within": offers(1, pairwise.Pair{A: 0, B: 1, Value: 7}),
		"makes no sense":            offers(1, pairwise.Pair{A: 0, B: 99}),
		"more pairs than":           offers(1000, pairwise.Pair{A: 0, B: 1}),
		"out of  [31mmemory":        func(*pairwise.Window, pairwise.Sink) error { return errors.New("out of\n\x1b[31mmemory") },
	} {
		r := start(t, device, Options{})
		_ = r.compute(t, window(pairwise.Pearson, 5, 10))
		r.hears(t, want)
	}
}

func TestSlowDeviceIsLeftAndStops(t *testing.T) {
	stopped := make(chan struct{})
	r := start(t, standIn(func(_ *pairwise.Window, sink pairwise.Sink) error {
		defer close(stopped)
		for range time.Tick(time.Millisecond) {
			if Spent(sink.Cut()) {
				break
			}
		}
		return nil
	}), Options{})
	r.clients[0].options.Timeout = 250 * time.Millisecond
	w := window(pairwise.Pearson, 5, 10)
	_ = r.compute(t, w)
	r.hears(t, "it took more than 250ms")
	<-stopped
	if err := r.compute(t, w); fmt.Sprint(err) != "no gpu is at hand" {
		t.Errorf("the next window met %v", err)
	}
}

func TestRefusalIsOfOneWindow(t *testing.T) {
	r := start(t, standIn(func(w *pairwise.Window, sink pairwise.Sink) error {
		if w.Measure.Binned() {
			return errors.New("too long")
		}
		return honest(w, sink)
	}), Options{})
	for range 3 {
		if r.compute(t, window(pairwise.TransferEntropy, 5, 10)) == nil || r.compute(t, window(pairwise.Pearson, 5, 10)) != nil {
			t.Fatal("want a refusal, and then a success")
		}
	}
	r.hears(t, "too long")
	r.hears(t, "INFO Pairs: gpu computes its windows again")
	if len(r.told) > 0 {
		t.Errorf("a device that comes and goes floods the log: %s", <-r.told)
	}
}

// gate is a listener that hangs up at once while it is shut.
type gate struct {
	net.Listener
	open     atomic.Bool
	accepted chan net.Conn
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		c, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if g.open.Load() {
			g.accepted <- c
			return c, nil
		}
		c.Close()
	}
}

func TestServerComesAndGoes(t *testing.T) {
	g, w := &gate{Listener: listen(t), accepted: make(chan net.Conn, 10)}, window(pairwise.MutualInformation, 5, 10)
	serve(t, g, honest)
	r := connect(t, g, Options{Pause: time.Millisecond})
	r.hears(t, "the connection was lost; windows are computed here until it answers")
	g.open.Store(true)
	r.hears(t, "serves gpu")

	(<-g.accepted).Close()
	if err := r.compute(t, w); err != nil {
		t.Errorf("a connection that was closed while idle cost a window: %v", err)
	}

	g.open.Store(false)
	(<-g.accepted).Close()
	_ = r.compute(t, w)
	r.hears(t, "WARN Pairs: a window was computed here in place of gpu, with the same rows: portent-accel at "+g.Addr().String())
	want := fmt.Sprintf(`# HELP portent_accel_up 1 unless the last call to portent-accel failed.
# TYPE portent_accel_up gauge
portent_accel_up{address=%q} 0
`, g.Addr())
	if err := testutil.CollectAndCompare(r, strings.NewReader(want), "portent_accel_up"); err != nil {
		t.Error(err)
	}

	g.open.Store(true)
	r.hears(t, "serves gpu")
	_ = r.compute(t, w)
	r.hears(t, "gpu computes its windows again")
	if got := r.Summary(); got != "correlation windows: 2 computed by portent-accel, 1 here" {
		t.Error(got)
	}
}

func TestOtherPrograms(t *testing.T) {
	for want, answer := range map[string]func(*conn){
		"another program seems to listen there": func(c *conn) { fmt.Fprint(c, "HTTP/1.1 400 Bad Request\r\n\r\n") },
		"speaks version 2 of the protocol":      func(c *conn) { _ = c.send(kindHello, []byte(magic+"\x02\x00")) },
		"names no device":                       func(c *conn) { _ = c.send(kindHello, greeting()) },
	} {
		listener := listen(t)
		go func() {
			if socket, err := listener.Accept(); err == nil {
				defer socket.Close()
				c := newConn(socket)
				_, _, _ = c.receive(kindHello)
				answer(c)
			}
		}()
		connect(t, listener, Options{}).hears(t, want)
	}
	connect(t, listen(t), Options{Timeout: 50 * time.Millisecond}).hears(t, "it did not answer")
}

func TestAutoSendsOnlyLargeWindowsToFastDevices(t *testing.T) {
	c := start(t, honest, Options{}).clients[0]
	shape := func(measure pairwise.Measure, series, length int) *pairwise.Window {
		return &pairwise.Window{Measure: measure, Series: series, Watched: series, Levels: make([]uint16, series*length)}
	}
	large, watched := shape(pairwise.HayashiYoshida, 10_000, 30), shape(pairwise.HayashiYoshida, 10_000, 30)
	watched.Watched = 5
	for w, want := range map[*pairwise.Window]bool{
		large: true, shape(pairwise.TransferEntropy, 200, 1800): true,
		watched: false, shape(pairwise.Pearson, 100, 30): false, shape(pairwise.Pearson, 0, 0): false, shape(pairwise.MutualInformation, 3, 100_000): false,
	} {
		if c.Serves(pairwise.Auto, w) != want || !c.Serves(pairwise.GPU, w) || c.Serves(pairwise.FPGA, w) {
			t.Errorf("%v of %d series: want %v", w.Measure, w.Series, want)
		}
	}
	if c.identity.Fast = false; c.Serves(pairwise.Auto, large) {
		t.Error("a slow device took a window that did not ask for it")
	}
}
