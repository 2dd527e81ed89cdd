package offload

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/portent-cep/portent/internal/pairwise"
)

// version changes with any frame's layout or meaning. A hello starts alike in all versions.
const version = 1

const (
	magic    = "portent-accel"
	maxText  = 500
	pairSize = 16
	maxBatch = (maxPayload - 8) / pairSize
)

// Identity is what a server says of its device.
type Identity struct {
	// Name is the implementation that a rule asks for.
	Name, Description string
	// Fast says that a large window is done sooner there than on a processor.
	Fast bool
}

func greeting() []byte { return order.AppendUint16([]byte(magic), version) }

// checkGreeting returns what follows it.
func checkGreeting(payload []byte, peer string) ([]byte, error) {
	rest, ok := bytes.CutPrefix(payload, []byte(magic))
	if !ok || len(rest) < 2 {
		return nil, fmt.Errorf("%w: the greeting is not Portent's", errFraming)
	}
	if theirs := order.Uint16(rest); theirs != version {
		return nil, fmt.Errorf("%s speaks version %d of the protocol, not %d; build portent and portent-accel from the same release", peer, theirs, version)
	}
	return rest[2:], nil
}

func (id Identity) encode() []byte {
	return append(append(greeting(), pack(id.Fast)...), id.Name+"\n"+id.Description...)
}

func decodeIdentity(payload []byte) (Identity, error) {
	rest, err := checkGreeting(payload, "portent-accel")
	if err != nil {
		return Identity{}, err
	}
	name, description, ok := bytes.Cut(rest, []byte("\n"))
	if !ok || len(name) < 2 {
		return Identity{}, fmt.Errorf("%w: the greeting names no device", errFraming)
	}
	return Identity{printable(name[1:]), printable(description), name[0] != 0}, nil
}

// printable makes another program's text fit for one line of a log.
func printable(text []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, string(text[:min(len(text), maxText)]))
}

// pack and unpack are for messages of a fixed size.
func pack(message any) []byte {
	payload, err := binary.Append(nil, order, message)
	if err != nil {
		panic(err)
	}
	return payload
}

func unpack(payload []byte, message any) error {
	if n, err := binary.Decode(payload, order, message); err != nil || n != len(payload) {
		return fmt.Errorf("%w: a frame has %d bytes in place of %d", errFraming, len(payload), binary.Size(message))
	}
	return nil
}

type cutMessage struct {
	Below, Above float64
	Top          uint64
}

func encodeCut(c pairwise.Cut) cutMessage { return cutMessage{c.Below, c.Above, uint64(c.Top)} }

func (m cutMessage) decode() (pairwise.Cut, error) {
	if !(m.Below <= 0 && m.Above >= 0) || m.Top > math.MaxInt {
		return nothing, errors.New("the cut is out of range")
	}
	return pairwise.Cut{Below: m.Below, Above: m.Above, Top: int(m.Top)}, nil
}

type windowMessage struct {
	Measure                                      uint8
	Series, Watched, Samples, Span, Length, Bins uint32
	Cut                                          cutMessage
}

func (c *conn) sendWindow(w *pairwise.Window, cut pairwise.Cut) error {
	c.put(kindWindow, pack(windowMessage{
		uint8(w.Measure), uint32(w.Series), uint32(w.Watched), uint32(w.Samples()), uint32(w.Span), uint32(w.Length), uint32(w.Bins), encodeCut(cut),
	}))
	if w.Measure == pairwise.HayashiYoshida {
		putColumn(c, w.Starts)
		putColumn(c, w.Times)
	}
	if w.Measure.Binned() {
		putColumn(c, w.Levels)
	} else {
		putColumn(c, w.Values)
	}
	return c.writer.Flush()
}

// receiveWindow reads the frames that follow a window's first.
func (c *conn) receiveWindow(m windowMessage) (w *pairwise.Window, err error) {
	if max(m.Series, m.Samples) > pairwise.MaxSamples {
		return nil, fmt.Errorf("a window may have at most %d samples", pairwise.MaxSamples)
	}
	w = &pairwise.Window{
		Measure: pairwise.Measure(m.Measure), Series: int(m.Series), Watched: int(m.Watched), Span: int(m.Span), Length: int(m.Length), Bins: int(m.Bins),
	}
	if w.Measure == pairwise.HayashiYoshida {
		w.Starts = receiveColumn[uint32](c, w.Series+1, &err)
		w.Times = receiveColumn[uint32](c, int(m.Samples), &err)
	}
	if w.Measure.Binned() {
		w.Levels = receiveColumn[uint16](c, int(m.Samples), &err)
	} else {
		w.Values = receiveColumn[float64](c, int(m.Samples), &err)
	}
	if err != nil {
		return nil, err
	}
	return w, w.Check()
}

type number interface{ uint16 | uint32 | float64 }

func putColumn[T number](c *conn, column []T) {
	for part := range slices.Chunk(column, maxPayload/binary.Size(T(0))) {
		c.out, _ = binary.Append(c.out[:0], order, part)
		c.put(kindData, c.out)
	}
}

// receiveColumn does nothing after an error. It takes memory as the numbers arrive, not on the word of a header.
func receiveColumn[T number](c *conn, length int, err *error) (column []T) {
	for size := binary.Size(T(0)); len(column) < length && *err == nil; {
		var payload []byte
		if _, payload, *err = c.receive(kindData); *err != nil {
			break
		}
		held, n := len(column), len(payload)/size
		if n == 0 || held+n > length {
			*err = fmt.Errorf("%w: the data do not fit the window", errFraming)
			break
		}
		column = slices.Grow(column, n)[:held+n]
		*err = unpack(payload, column[held:])
	}
	return column
}

func (c *conn) sendPairs(batch []pairwise.Pair, tolerance float64) error {
	c.out = order.AppendUint64(c.out[:0], math.Float64bits(tolerance))
	for _, p := range batch {
		c.out = order.AppendUint64(order.AppendUint32(order.AppendUint32(c.out, p.A), p.B), math.Float64bits(p.Value))
	}
	return c.send(kindPairs, c.out)
}

func decodePairs(batch []pairwise.Pair, payload []byte) (_ []pairwise.Pair, tolerance float64, _ error) {
	if len(payload)%pairSize != 8 {
		return nil, 0, fmt.Errorf("%w: a frame ends inside a pair", errFraming)
	}
	for p := range slices.Chunk(payload[8:], pairSize) {
		batch = append(batch, pairwise.Pair{A: order.Uint32(p), B: order.Uint32(p[4:]), Value: math.Float64frombits(order.Uint64(p[8:]))})
	}
	return batch, math.Float64frombits(order.Uint64(payload)), nil
}
