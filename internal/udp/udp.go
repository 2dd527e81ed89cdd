// Package udp reads and writes datagrams in batches, where the system can.
package udp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
)

const (
	maxDatagram = 64 << 10
	// WantedBuffer is what a Reader asks the system to hold for it. The system may grant less.
	WantedBuffer = 16 << 20
)

// Reader gives the datagrams that come to an address as one text, in which each ends a line.
// It is not safe for concurrent use.
type Reader struct {
	// Keep, if set, sees each datagram. It may have it left out, or end the text before it.
	Keep func(datagram []byte) (keep, end bool)

	ctx     context.Context //nolint:containedctx // Read has no other way to get it.
	address net.Addr
	socket  *socket
	// waiting has the datagrams that Keep has not seen, and rest what is unread of the one in hand.
	waiting [][]byte
	rest    []byte
	ended   bool
}

// Listen binds an address. The text ends once ctx is done and what had come by then is read.
func Listen(ctx context.Context, address string) (*Reader, error) {
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	r := &Reader{ctx: ctx, address: conn.LocalAddr()}
	r.socket, err = newSocket(conn.(*net.UDPConn))
	return r, err
}

// Addr returns the address that was bound.
func (r *Reader) Addr() net.Addr { return r.address }

// Read waits only if it has nothing to give.
func (r *Reader) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		switch {
		case len(r.rest) > 0:
			copied := copy(p[n:], r.rest)
			n, r.rest = n+copied, r.rest[copied:]
		case len(r.waiting) > 0:
			r.take()
		case n > 0:
			return n, nil
		case r.ended:
			err = io.EOF
		default:
			r.waiting, err = r.socket.receive(r.ctx)
		}
	}
	return n, err
}

func (r *Reader) take() {
	datagram, keep := r.waiting[0], true
	if r.waiting = r.waiting[1:]; r.Keep != nil {
		keep, r.ended = r.Keep(datagram)
	}
	switch {
	case r.ended:
		r.waiting = nil
	case keep:
		if r.rest = datagram; !bytes.HasSuffix(datagram, []byte("\n")) {
			r.rest = append(r.rest, '\n')
		}
	}
}

// Losses is what the system says of a socket. Its zero value says nothing.
type Losses struct {
	// Dropped counts the datagrams that found the socket's buffer full, and Buffer is the size that was granted.
	Dropped, Buffer int64
}

// Losses may be called while a Read is under way.
func (r *Reader) Losses() Losses { return r.socket.losses() }

// Close waits for a Read that is under way, which takes a moment once the context is done.
func (r *Reader) Close() error { return r.socket.close() }
