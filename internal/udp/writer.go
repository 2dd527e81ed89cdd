package udp

import (
	"errors"
	"net"
	"syscall"
)

// Writer sends datagrams to one address. It is not safe for concurrent use.
type Writer struct {
	// Refused is set once the other end has said that nothing listens there.
	Refused bool

	conn *net.UDPConn
	sender
}

// Dial sends nothing.
func Dial(address string) (*Writer, error) {
	conn, err := net.Dial("udp", address)
	if err != nil {
		return nil, err
	}
	return &Writer{conn: conn.(*net.UDPConn)}, nil
}

// Write sends all the datagrams, whether or not anything listens.
func (w *Writer) Write(datagrams [][]byte) error {
	for len(datagrams) > 0 {
		sent, err := w.send(w.conn, datagrams)
		// A refusal is the answer to an earlier datagram, and takes the place of sending this one.
		if errors.Is(err, syscall.ECONNREFUSED) {
			w.Refused = true
		} else if err != nil && !errors.Is(err, syscall.EINTR) {
			return err
		}
		datagrams = datagrams[sent:]
	}
	return nil
}

// Close frees the socket.
func (w *Writer) Close() error { return w.conn.Close() }
