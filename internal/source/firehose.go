package source

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

const (
	// MaxGenerators bounds Options.Generators.
	MaxGenerators = 1024
	// ShortestPacket is in bytes. A shorter datagram is a stop packet.
	ShortestPacket = 8
)

func (j *job) planFireHose() (p *plan, err error) {
	p = &plan{next: j.in.nextLine, blocks: true, cheap: true, untimed: true, numbered: true}
	if p.settings, err = j.settingsFor(producer{}); err != nil {
		return nil, err
	}
	if p.settings.Unnamed == nil {
		types := j.inputTypes()
		if len(types) != 1 {
			return nil, errors.New("FireHose datums name no type, and the network has no single type that no rule derives; give the event type")
		}
		p.settings.Unnamed = types[0]
	}
	datums, err := codec.NewDatums(p.settings.Unnamed)
	if err != nil {
		return nil, err
	}
	p.decode = func(d *codec.Decoder, line []byte) (event.Event, error) {
		if _, stops := StopPacket(line, j.Senders()); stops || isPacketLine(line) {
			return event.Event{}, codec.ErrNoEvent
		}
		return d.Datum(datums, line)
	}
	p.run = func(d *codec.Decoder, block []byte, from int, events []event.Event) ([]event.Event, int) {
		return d.Datums(datums, block, from, events)
	}
	return p, nil
}

func isPacketLine(line []byte) bool {
	_, ok := codec.PacketNumber(line)
	return ok
}

// Senders is Generators, or its default.
func (o Options) Senders() int { return max(o.Generators, 1) }

// StopPacket reads the packet with which one of so many FireHose generators ends.
func StopPacket(packet []byte, generators int) (generator int, ok bool) {
	if len(packet) >= ShortestPacket {
		return 0, false
	}
	n, err := strconv.ParseUint(string(bytes.Trim(packet, " \r\n\x00")), 10, 31)
	return int(n), err == nil && int(n) < generators
}

// MayBeFireHose reports whether an input that starts with this datagram would be read as FireHose.
func (o Options) MayBeFireHose(datagram []byte) bool {
	line, _, _ := bytes.Cut(datagram, []byte("\n"))
	_, stops := StopPacket(datagram, o.Senders())
	return o.format() == formatFireHose || o.Format == "" && (stops || isPacketLine(line))
}

// Packets counts those of a FireHose stream. Lost are the numbers that are missing between
// the first and the last that came from each generator.
type Packets struct{ Read, Lost int64 }

// packetCounter follows each generator's numbers.
type packetCounter struct {
	Packets
	generators []numbering
}

// numbering has a bit for the highest number and for each of the 63 below it, set if that one is not missing.
type numbering struct{ highest, seen uint64 }

func (c *packetCounter) add(packet uint64) {
	c.Read++
	g, n := &c.generators[packet%uint64(len(c.generators))], packet/uint64(len(c.generators))
	switch behind := g.highest - n; {
	case g.seen != 0 && n > g.highest:
		c.Lost += int64(min(n-g.highest-1, 1<<40))
		g.highest, g.seen = n, g.seen<<(n-g.highest)|1
	case g.seen == 0 || behind >= 64:
		// The generator has started, or started again.
		g.highest, g.seen = n, ^uint64(0)
	case g.seen>>behind&1 == 0:
		c.Lost--
		g.seen |= 1 << behind
	}
}
