// Package offload has both ends of the protocol by which Portent hands a correlation window to
// portent-accel. docs/accelerators.md gives the bytes.
//
// The two ends take turns, so neither needs a queue. The client sends a window. The server
// answers with batches of pairs, and waits after each for the cut that the client then wants.
package offload

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"slices"
)

// kind is a frame's first byte.
type kind byte

const (
	kindHello   kind = 'H'
	kindWindow  kind = 'W'
	kindData    kind = 'D'
	kindPairs   kind = 'P'
	kindCut     kind = 'C'
	kindEnd     kind = 'E'
	kindRefusal kind = 'R'
)

const (
	headerSize = 9
	maxPayload = 1 << 20
)

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errFraming = errors.New("the framing is wrong")
)

// refusal is the other end's reason for not doing what it was asked.
type refusal string

func (r refusal) Error() string { return string(r) }

// conn reads and writes frames. It serves one goroutine.
type conn struct {
	net.Conn
	reader  *bufio.Reader
	writer  *bufio.Writer
	in, out []byte
}

func newConn(c net.Conn) *conn {
	return &conn{Conn: c, reader: bufio.NewReader(c), writer: bufio.NewWriter(c)}
}

// put buffers a frame. A failure shows at the next flush.
func (c *conn) put(k kind, payload []byte) {
	header := order.AppendUint32(append(make([]byte, 0, headerSize), byte(k)), uint32(len(payload)))
	_, _ = c.writer.Write(order.AppendUint32(header, checksum(header, payload)))
	_, _ = c.writer.Write(payload)
}

func (c *conn) send(k kind, payload []byte) error {
	c.put(k, payload)
	return c.writer.Flush()
}

// receive reads a frame of one of some kinds. Its payload is valid until the next.
func (c *conn) receive(kinds ...kind) (kind, []byte, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(c.reader, header[:]); err != nil {
		return 0, nil, err
	}
	k, size := kind(header[0]), order.Uint32(header[1:])
	if k != kindRefusal && !slices.Contains(kinds, k) {
		return 0, nil, fmt.Errorf("%w: a frame starts with %q in place of %q", errFraming, header[:1], kinds[0])
	}
	if size > maxPayload {
		return 0, nil, fmt.Errorf("%w: a frame has %d bytes, and the most is %d", errFraming, size, maxPayload)
	}
	c.in = slices.Grow(c.in[:0], int(size))[:size]
	if _, err := io.ReadFull(c.reader, c.in); err != nil {
		return 0, nil, err
	}
	if checksum(header[:5], c.in) != order.Uint32(header[5:]) {
		return 0, nil, fmt.Errorf("%w: a frame does not match its checksum", errFraming)
	}
	if k == kindRefusal {
		return 0, nil, refusal(printable(c.in))
	}
	return k, c.in, nil
}

func checksum(header, payload []byte) uint32 {
	return crc32.Update(crc32.Checksum(header, castagnoli), castagnoli, payload)
}
