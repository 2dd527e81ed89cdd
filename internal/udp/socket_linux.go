package udp

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// slotSize leaves room for a line end, and keeps the slots from sharing the same lines of the cache.
	slotSize = maxDatagram + 1472
	// gathering is how long datagrams are left to pile up once the socket has run dry. Without
	// it a busy sender would wake the reader for each, at more cost to both than the datagram's.
	gathering = 300 * time.Microsecond
	// lookUp is how often an idle reader looks whether it is to end.
	lookUp = 50 * time.Millisecond
)

// socket is kept from Go's poller, which would be woken by every datagram.
type socket struct {
	// mu is held to read while fd is in use.
	mu sync.RWMutex
	fd int

	batch
	slots     []byte
	datagrams [batchSize][]byte
	dry       bool
	// lastWords bounds what is read once the context is done, since a sender may never pause.
	lastWords int
}

func newSocket(conn *net.UDPConn) (*socket, error) {
	defer conn.Close()
	s := &socket{slots: make([]byte, batchSize*slotSize)}
	for i := range s.messages {
		s.point(i, i, s.slots[i*slotSize:][:maxDatagram])
	}
	raw, err := conn.SyscallConn()
	if err = errors.Join(err, conn.SetReadBuffer(WantedBuffer)); err != nil {
		return nil, err
	}
	rawErr := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	return s, errors.Join(rawErr, err)
}

func (s *socket) receive(ctx context.Context) ([][]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.dry {
		pause := unix.NsecToTimespec(int64(gathering))
		_ = unix.Nanosleep(&pause, nil) // time.Sleep takes a millisecond at least.
	}
	for s.fd >= 0 && s.lastWords < 2*WantedBuffer {
		ending := ctx.Err() != nil
		n, err := s.call(unix.SYS_RECVMMSG, uintptr(s.fd), batchSize)
		switch s.dry = n < batchSize; {
		case err == nil:
			return s.received(n, ending), nil
		case errors.Is(err, unix.EINTR):
		case !errors.Is(err, unix.EAGAIN):
			return nil, os.NewSyscallError("recvmmsg", err)
		case ending:
			return nil, io.EOF
		default:
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}, int(lookUp.Milliseconds()))
		}
	}
	return nil, io.EOF
}

func (s *socket) received(n int, ending bool) [][]byte {
	// The system counts at least this much for a datagram, besides its bytes.
	const overhead = 256
	for i := range n {
		if s.datagrams[i] = s.slots[i*slotSize:][:s.messages[i].length]; ending {
			s.lastWords += len(s.datagrams[i]) + overhead
		}
	}
	return s.datagrams[:n]
}

func (s *socket) losses() Losses {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(s.fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	// Linux doubles the size that it grants, to cover its own records.
	return Losses{Dropped: int64(info[unix.SK_MEMINFO_DROPS]), Buffer: int64(info[unix.SK_MEMINFO_RCVBUF] / 2)}
}

func (s *socket) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	fd := s.fd
	s.fd = -1
	return unix.Close(fd)
}
