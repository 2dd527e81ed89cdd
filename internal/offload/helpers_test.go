package offload

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

// standIn is a device that does what a test says.
type standIn func(w *pairwise.Window, sink pairwise.Sink) error

func (standIn) Name() string                                          { return pairwise.GPU }
func (s standIn) Screen(w *pairwise.Window, sink pairwise.Sink) error { return s(w, sink) }

var honest = standIn(pairwise.NewPortable(1).Screen)

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// serve returns a function that stops the server and gives its error.
func serve(t testing.TB, listener net.Listener, member pairwise.Member) (stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- (&Server{Member: member, Description: "a stand-in", Fast: true, Log: slog.New(slog.DiscardHandler)}).Serve(ctx, listener)
	}()
	stop = sync.OnceValue(func() error { cancel(); return <-ended })
	t.Cleanup(func() { _ = stop() })
	return stop
}

// rig is a fleet of one server, with all that the operator is told.
type rig struct {
	*Fleet
	told chan string
}

// connect makes a client that by default never calls again after a failure.
func connect(t testing.TB, listener net.Listener, options Options) rig {
	if options.Pause == 0 {
		options.Pause = time.Hour
	}
	told := make(chan string, 1000)
	fleet := NewFleet([]string{listener.Addr().String()}, options, func(level slog.Level, sentence string) { told <- level.String() + " " + sentence })
	t.Cleanup(fleet.Close)
	return rig{fleet, told}
}

func start(t testing.TB, member pairwise.Member, options Options) rig {
	listener := listen(t)
	serve(t, listener, member)
	r := connect(t, listener, options)
	r.hears(t, "serves gpu: a stand-in")
	return r
}

func (r rig) hears(t testing.TB, want string) {
	t.Helper()
	select {
	case got := <-r.told:
		if !strings.Contains(got, want) {
			t.Fatalf("the operator is told %q, want %q", got, want)
		}
	case <-time.After(time.Minute):
		t.Fatalf("the operator is not told %q", want)
	}
}

func window(measure pairwise.Measure, series, bars int) *pairwise.Window {
	for seed := uint64(0); ; seed++ {
		if w, _ := pairwisetest.Random(seed, measure, series, bars).Build(); w.Series > series*2/3 {
			return w
		}
	}
}

// compute demands the processor's rows, and returns why the device did not give them.
func (r rig) compute(t testing.TB, w *pairwise.Window) error {
	t.Helper()
	got := r.Compute(&pairwise.Job{Rule: "Pairs", Implementation: pairwise.GPU, Window: w})
	want := new(pairwise.Family).Compute(&pairwise.Job{Implementation: pairwise.Portable, Window: w})
	if len(want.Rows) == 0 || !slices.Equal(got.Rows, want.Rows) {
		t.Errorf("got %d rows and %v, which are not the processor's %d", len(got.Rows), got.Trouble, len(want.Rows))
	}
	return got.Trouble
}

// meddler is a listener whose connections pass what the server writes through a function, which may end them.
type meddler struct {
	net.Listener
	meddle func(offset int, data []byte) (passed []byte, alive bool)
}

func (m meddler) Accept() (net.Conn, error) {
	c, err := m.Listener.Accept()
	return &meddled{Conn: c, meddle: m.meddle}, err
}

type meddled struct {
	net.Conn
	meddle func(int, []byte) ([]byte, bool)
	offset int
}

func (m *meddled) Write(data []byte) (int, error) {
	passed, alive := m.meddle(m.offset, slices.Clone(data))
	m.offset += len(data)
	_, err := m.Conn.Write(passed)
	if !alive {
		m.Close()
	}
	return len(data), err
}
