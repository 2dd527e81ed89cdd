package offload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/pairwise"
)

func TestWrongRequestsAreRefused(t *testing.T) {
	listener := listen(t)
	serve(t, listener, honest)
	header := func(m windowMessage, data ...[]byte) func(*conn) {
		return func(c *conn) {
			c.put(kindWindow, pack(m))
			for _, payload := range data {
				c.put(kindData, payload)
			}
		}
	}
	binned := windowMessage{Measure: uint8(pairwise.MutualInformation), Series: 2, Watched: 2, Samples: 6, Length: 3, Bins: 2}
	for want, request := range map[string]func(*conn){
		"at most 50000000 samples":  header(windowMessage{Samples: math.MaxUint32}),
		"the cut is out of range":   header(windowMessage{Cut: cutMessage{Above: math.NaN()}}),
		"measure is unknown":        header(windowMessage{Measure: 9}),
		"bins are out of range":     header(binned, pack([]uint16{0, 1, 0, 1, 2, 0})),
		"do not fit the window":     header(binned, make([]byte, 14)),
		"5 bytes in place of 4":     header(binned, make([]byte, 5)),
		"3 bytes in place of 49":    func(c *conn) { c.put(kindWindow, []byte("abc")) },
		`"C" in place of 'W'`:       func(c *conn) { c.put(kindCut, nil) },
		"and the most is 1048576":   func(c *conn) { fmt.Fprint(c, "W\xff\xff\xff\xff0000") },
		"does not match its checks": func(c *conn) { fmt.Fprint(c, "W\x00\x00\x00\x000000") },
	} {
		socket, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		c := newConn(socket)
		if _, err = c.greet(); err == nil {
			request(c)
			c.writer.Flush()
			_, _, err = c.receive(kindEnd)
		}
		if c.Close(); !errors.As(err, new(refusal)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := connect(t, listener, Options{}).compute(t, window(pairwise.Pearson, 5, 10)); err != nil {
		t.Error(err)
	}
}

func TestBrokenDeviceEndsTheServer(t *testing.T) {
	listener, ended := listen(t), make(chan error)
	broken := standIn(func(*pairwise.Window, pairwise.Sink) error { return fmt.Errorf("it melted: %w", ErrBroken) })
	go func() {
		ended <- (&Server{Member: broken, Log: slog.New(slog.DiscardHandler)}).Serve(t.Context(), listener)
	}()
	if err := connect(t, listener, Options{}).compute(t, window(pairwise.Pearson, 5, 10)); !strings.Contains(fmt.Sprint(err), "it melted") {
		t.Errorf("the client met %v", err)
	}
	if err := <-ended; !errors.Is(err, ErrBroken) {
		t.Errorf("the server ended with %v", err)
	}
}

// tape is a connection that plays some bytes and records others.
type tape struct {
	net.Conn
	played   io.Reader
	recorded bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error)  { return t.played.Read(p) }
func (t *tape) Write(p []byte) (int, error) { return t.recorded.Write(p) }
func (*tape) SetDeadline(time.Time) error   { return nil }

// FuzzWindow frames its input properly, since no mutation would get past a checksum.
func FuzzWindow(f *testing.F) {
	for measure := range pairwise.MeasureNames {
		var sent tape
		_ = newConn(&sent).sendWindow(window(pairwise.Measure(measure), 3, 6), pairwise.Cut{})
		c, payloads := newConn(&tape{played: &sent.recorded}), [4][]byte{}
		for i := range payloads {
			_, payload, _ := c.receive(kindWindow, kindData)
			payloads[i] = bytes.Clone(payload)
		}
		f.Add(payloads[0], payloads[1], payloads[2], payloads[3])
	}
	f.Fuzz(func(_ *testing.T, header, first, second, third []byte) {
		var sent tape
		for _, data := range [][]byte{first, second, third} {
			_ = newConn(&sent).send(kindData, data)
		}
		_ = (&Server{Member: honest, Log: slog.New(slog.DiscardHandler)}).compute(newConn(&tape{played: &sent.recorded}), header, make(chan struct{}, 1))
	})
}
