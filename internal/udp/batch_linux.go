package udp

import (
	"errors"
	"net"
	"unsafe"

	"golang.org/x/sys/unix"
)

const batchSize = 64

// message is struct mmsghdr.
type message struct {
	header unix.Msghdr
	length uint32
}

// batch has the arguments of recvmmsg or sendmmsg.
type batch struct {
	messages [batchSize]message
	vectors  [batchSize]unix.Iovec
}

// point makes message i of the parts, with the vectors from first on.
func (b *batch) point(i, first int, parts ...[]byte) {
	for j, part := range parts {
		b.vectors[first+j].Base = unsafe.SliceData(part)
		b.vectors[first+j].SetLen(len(part))
	}
	b.messages[i].header = unix.Msghdr{Iov: &b.vectors[first]}
	b.messages[i].header.SetIovlen(len(parts))
}

func (b *batch) call(trap, fd uintptr, count int) (int, error) {
	n, _, errno := unix.Syscall6(trap, fd, uintptr(unsafe.Pointer(&b.messages)), uintptr(count), unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// sender hands over each run of datagrams of one length as one message, for the system to cut
// up as late as it can. That is several times as cheap, and the receiver cannot tell.
type sender struct {
	batch
	cuts [batchSize]cut
	// uncut is set once the system or the route has refused to cut.
	uncut bool
}

// cut is a control message that says where to cut.
type cut struct {
	header unix.Cmsghdr
	size   uint16
}

func (s *sender) send(conn *net.UDPConn, datagrams [][]byte) (sent int, err error) {
	datagrams = datagrams[:min(len(datagrams), batchSize)]
	count := 0
	for first := 0; first < len(datagrams); count++ {
		run := s.run(datagrams[first:])
		if s.point(count, first, run...); len(run) > 1 {
			s.askToCut(count, len(run[0]))
		}
		first += len(run)
	}
	var done int
	raw, rawErr := conn.SyscallConn()
	if rawErr == nil {
		rawErr = raw.Write(func(fd uintptr) bool {
			done, err = s.call(unix.SYS_SENDMMSG, fd, count)
			return !errors.Is(err, unix.EAGAIN)
		})
	}
	if s.messages[0].header.Iovlen > 1 && (errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EIO) || errors.Is(err, unix.EMSGSIZE)) {
		s.uncut, err = true, nil
	}
	for _, m := range s.messages[:done] {
		sent += int(m.header.Iovlen)
	}
	return sent, errors.Join(rawErr, err)
}

func (s *sender) run(datagrams [][]byte) [][]byte {
	const maxMessage = 65_000
	n, size := 1, len(datagrams[0])
	for !s.uncut && size > 0 && n < len(datagrams) && len(datagrams[n]) == size && (n+1)*size <= maxMessage {
		n++
	}
	return datagrams[:n]
}

func (s *sender) askToCut(i, size int) {
	c, header := &s.cuts[i], &s.messages[i].header
	*c = cut{unix.Cmsghdr{Level: unix.SOL_UDP, Type: unix.UDP_SEGMENT}, uint16(size)}
	c.header.SetLen(unix.CmsgLen(int(unsafe.Sizeof(c.size))))
	header.Control = (*byte)(unsafe.Pointer(c))
	header.SetControllen(int(unsafe.Sizeof(*c)))
}
