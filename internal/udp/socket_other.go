//go:build !linux

package udp

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// socket reads one datagram at a time.
type socket struct {
	conn   *net.UDPConn
	buffer [maxDatagram + 1]byte
	one    [1][]byte
}

func newSocket(conn *net.UDPConn) (*socket, error) {
	// Some systems refuse a size that is too large, where Linux grants what it can.
	for size := WantedBuffer; size > maxDatagram && conn.SetReadBuffer(size) != nil; {
		size /= 2
	}
	return &socket{conn: conn}, nil
}

func (s *socket) receive(ctx context.Context) ([][]byte, error) {
	for ctx.Err() == nil {
		_ = s.conn.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
		n, err := s.conn.Read(s.buffer[:maxDatagram])
		if err == nil {
			s.one[0] = s.buffer[:n]
			return s.one[:], nil
		} else if !errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, err
		}
	}
	return nil, io.EOF
}

func (s *socket) losses() Losses { return Losses{} }

func (s *socket) close() error { return s.conn.Close() }

type sender struct{}

func (sender) send(conn *net.UDPConn, datagrams [][]byte) (sent int, err error) {
	if _, err := conn.Write(datagrams[0]); err != nil {
		return 0, err
	}
	return 1, nil
}
