package udp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

func connect(t *testing.T) (*Writer, *Reader, context.CancelFunc) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	r, err := Listen(ctx, "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	w, err := Dial(r.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w, r, cancel
}

func TestDatagramsComeWholeAndInOrder(t *testing.T) {
	w, r, _ := connect(t)
	// Runs of one length go to the system as one message, which it must cut where they were.
	var sent [][]byte
	for i := range 100 {
		sent = append(sent, bytes.Repeat([]byte{'a' + byte(i%26)}, 40-i/10%3*7))
	}
	sent = append(sent, nil, nil, []byte("own end\n"), bytes.Repeat([]byte("x"), 9000), []byte("skip"), []byte("end"), []byte("unread"))
	var want strings.Builder
	for _, datagram := range sent[:len(sent)-3] {
		fmt.Fprintf(&want, "%s\n", bytes.TrimSpace(datagram))
	}
	if err := w.Write(sent); err != nil {
		t.Fatal(err)
	}
	r.Keep = func(datagram []byte) (keep, end bool) { return string(datagram) != "skip", string(datagram) == "end" }
	if got, err := io.ReadAll(iotest.HalfReader(r)); string(got) != want.String() || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEachDatagramIsReadOrCountedAsDropped(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts them")
	}
	w, r, cancel := connect(t)
	const size = 60_000
	datagram, sent := [][]byte{bytes.Repeat([]byte("x"), size)}, 3*r.Losses().Buffer/size+1
	for range sent {
		if err := w.Write(datagram); err != nil {
			t.Fatal(err)
		}
	}
	cancel()
	n, err := io.Copy(io.Discard, r)
	if read, dropped := n/(size+1), r.Losses().Dropped; err != nil || read == 0 || dropped == 0 || read+dropped != sent {
		t.Errorf("of %d, %d were read and %d dropped: %v", sent, read, dropped, err)
	}
}

func TestAWriterOutlivesItsReader(t *testing.T) {
	w, r, _ := connect(t)
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	for range 3 {
		if err := w.Write([][]byte{[]byte("a")}); err != nil {
			t.Fatal(err)
		}
	}
	if runtime.GOOS == "linux" && !w.Refused {
		t.Error("it did not notice")
	}
}
