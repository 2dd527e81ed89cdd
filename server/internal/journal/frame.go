package journal

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

const (
	frameHeaderSize = 28
	entryHeaderSize = 8
	// bufferSize joins small entries into one system call. Larger ones mostly bypass the buffer.
	bufferSize = 64 << 10
)

// frame is the header of a group of entries.
type frame struct {
	first                   uint64
	length, count, checksum uint32
}

func (f frame) size() int64 { return frameHeaderSize + int64(f.length) }

func checkSize(group []Entry) error {
	var length int64
	for _, e := range group {
		length += entryHeaderSize + int64(len(e.Head)) + int64(len(e.Body))
	}
	if length > MaxGroup {
		return fmt.Errorf("a group of %d bytes is past the journal's limit of %d", length, MaxGroup)
	}
	return nil
}

// eachPiece passes on the payload of a group, without joining it.
func eachPiece(group []Entry, take func([]byte)) {
	var lengths [entryHeaderSize]byte
	for _, e := range group {
		order.PutUint32(lengths[:], uint32(len(e.Head)))
		order.PutUint32(lengths[4:], uint32(len(e.Body)))
		take(lengths[:])
		take(e.Head)
		take(e.Body)
	}
}

// writeFrame writes a group as the segment's next frame.
func (s *segment) writeFrame(out *bufio.Writer, group []Entry) (frame, error) {
	f := frame{first: s.next, count: uint32(len(group)), checksum: s.salt}
	eachPiece(group, func(piece []byte) {
		f.length += uint32(len(piece))
		f.checksum = crc32.Update(f.checksum, castagnoli, piece)
	})
	b := order.AppendUint32(out.AvailableBuffer(), s.marker)
	b = order.AppendUint32(b, f.length)
	b = order.AppendUint64(b, f.first)
	b = order.AppendUint32(b, f.count)
	b = order.AppendUint32(b, f.checksum)
	b = order.AppendUint32(b, crc32.Update(s.salt, castagnoli, b))

	write := func(piece []byte) { _, _ = out.Write(piece) } // Flush returns the first error.
	write(b)
	eachPiece(group, write)
	return f, out.Flush()
}

// parseFrame reads a frame's header, and reports whether it is one of this segment.
func (s *segment) parseFrame(b []byte) (frame, bool) {
	if len(b) < frameHeaderSize || order.Uint32(b) != s.marker || !endsInChecksum(b[:frameHeaderSize], s.salt) {
		return frame{}, false
	}
	return frame{
		length: order.Uint32(b[4:]), first: order.Uint64(b[8:]),
		count: order.Uint32(b[16:]), checksum: order.Uint32(b[20:]),
	}, true
}

// scanner reads the frames of one segment after another, with the same buffers.
type scanner struct {
	segment *segment
	in      *bufio.Reader
	at      place // of the next frame
	end     int64
	buffer  []byte
	entries []Entry // of the frame just read
}

func (c *scanner) start(s *segment, file io.ReaderAt, at place, end int64) {
	if c.in == nil {
		c.in = bufio.NewReaderSize(nil, bufferSize)
	}
	c.segment, c.at, c.end = s, at, end
	c.in.Reset(io.NewSectionReader(file, at.offset, end-at.offset))
}

// next reads a frame. If the bytes are at fault, the error wraps ErrDamaged.
func (c *scanner) next() (frame, error) {
	header, err := c.read(frameHeaderSize, 0)
	if err != nil {
		return frame{}, err
	}
	f, ok := c.segment.parseFrame(header)
	if !ok {
		return f, c.damage("has a bad header")
	}
	if f.first != c.at.position {
		return f, c.damage(fmt.Sprintf("starts with entry %d instead", f.first))
	}
	payload, err := c.read(int64(f.length), frameHeaderSize)
	if err != nil {
		return f, err
	}
	if crc32.Update(c.segment.salt, castagnoli, payload) != f.checksum {
		return f, c.damage("fails its checksum")
	}
	if !c.split(f, payload) {
		return f, c.damage("is malformed")
	}
	c.at = place{f.first + uint64(f.count), c.at.offset + f.size()}
	return f, nil
}

// read returns the next n bytes, which lie at an offset within the frame.
func (c *scanner) read(n, within int64) ([]byte, error) {
	if n > min(c.end-c.at.offset-within, MaxGroup) {
		return nil, c.damage("is cut short")
	}
	c.buffer = slices.Grow(c.buffer[:0], int(n))[:n]
	_, err := io.ReadFull(c.in, c.buffer)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return nil, c.damage("is cut short")
	}
	return c.buffer, err
}

func (c *scanner) split(f frame, payload []byte) bool {
	c.entries = c.entries[:0]
	for i := range uint64(f.count) {
		if len(payload) < entryHeaderSize {
			return false
		}
		head := int64(order.Uint32(payload))
		end := head + int64(order.Uint32(payload[4:]))
		if payload = payload[entryHeaderSize:]; end > int64(len(payload)) {
			return false
		}
		c.entries = append(c.entries, Entry{f.first + i, payload[:head:head], payload[head:end:end]})
		payload = payload[end:]
	}
	return f.count > 0 && len(payload) == 0
}

func (c *scanner) damage(fault string) error {
	return c.segment.damage(c.at.offset, "the frame of entry %d %s", c.at.position, fault)
}
