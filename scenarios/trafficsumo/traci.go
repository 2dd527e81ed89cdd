package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// The numbers of TraCI's commands, variables and types.
const (
	stepCommand, closeCommand                    = 0x02, 0x7f
	getLoop, getEdge, getSimulation, setSignal   = 0xa0, 0xaa, 0xab, 0xc2
	vehicleCount, meanSpeed, vehicleIDs, covered = 0x10, 0x11, 0x12, 0x13
	signalState, vehiclesLeft                    = 0x20, 0x7d
	intType, doubleType, textType, textsType     = 0x09, 0x0b, 0x0c, 0x0e
)

const maxMessage = 16 << 20

var errMalformed = errors.New("SUMO's answer is malformed")

// traci is as much of a TraCI client as the bridge needs. It gathers commands, and sends them as one message.
type traci struct {
	conn    io.ReadWriter
	message []byte
	// answers reads what follows each gathered command's status.
	answers []func(*cursor)
}

func appendText(b []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(text))), text...)
}

// add always writes a command's length in the long form.
func (t *traci) add(command byte, content []byte, answer func(*cursor)) {
	t.message = binary.BigEndian.AppendUint32(append(t.message, 0), uint32(6+len(content)))
	t.message, t.answers = append(append(t.message, command), content...), append(t.answers, answer)
}

func (t *traci) get(command, variable byte, object string, value func(*cursor)) {
	t.add(command, appendText([]byte{variable}, object), func(c *cursor) {
		c.head()
		c.take(1)
		c.text()
		value(c)
	})
}

func (t *traci) number(command, variable byte, object string, into *float64) {
	t.get(command, variable, object, func(c *cursor) {
		switch c.take(1)[0] {
		case intType:
			*into = float64(c.integer())
		case doubleType:
			*into = math.Float64frombits(binary.BigEndian.Uint64(c.take(8)))
		default:
			c.damaged = true
		}
	})
}

func (t *traci) texts(command, variable byte, object string, into *[]string) {
	t.get(command, variable, object, func(c *cursor) {
		c.damaged, *into = c.take(1)[0] != textsType || c.damaged, nil
		for n := c.integer(); n > 0 && !c.damaged; n-- {
			*into = append(*into, c.text())
		}
	})
}

func (t *traci) setSignal(id, state string) {
	t.add(setSignal, appendText(append(appendText([]byte{signalState}, id), textType), state), func(*cursor) {})
}

// stepTo runs the simulation to a time, after the commands that have been gathered.
func (t *traci) stepTo(seconds float64) error {
	t.add(stepCommand, binary.BigEndian.AppendUint64(nil, math.Float64bits(seconds)), func(c *cursor) { c.integer() })
	return t.send()
}

func (t *traci) close() error {
	t.add(closeCommand, nil, func(*cursor) {})
	return t.send()
}

func (t *traci) send() error {
	message, answers := append(binary.BigEndian.AppendUint32(nil, uint32(4+len(t.message))), t.message...), t.answers
	t.message, t.answers = nil, nil
	if _, err := t.conn.Write(message); err != nil {
		return err
	}
	var size uint32
	if err := binary.Read(t.conn, binary.BigEndian, &size); err != nil {
		return err
	}
	if size < 4 || size > maxMessage {
		return errMalformed
	}
	c := &cursor{rest: make([]byte, size-4)}
	if _, err := io.ReadFull(t.conn, c.rest); err != nil {
		return err
	}
	for _, answer := range answers {
		c.head()
		if result, reason := c.take(1)[0], c.text(); result != 0 {
			return fmt.Errorf("SUMO refused a command: %s", reason)
		}
		answer(c)
	}
	if c.damaged {
		return errMalformed
	}
	return nil
}

// cursor reads a message. Past its end it gives zeros.
type cursor struct {
	rest    []byte
	damaged bool
}

func (c *cursor) take(n int) (taken []byte) {
	if c.damaged = c.damaged || n < 0 || n > len(c.rest); c.damaged {
		return make([]byte, 8)
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

func (c *cursor) integer() int { return int(int32(binary.BigEndian.Uint32(c.take(4)))) }
func (c *cursor) text() string { return string(c.take(c.integer())) }

// head passes a command's length and number.
func (c *cursor) head() {
	if c.take(1)[0] == 0 {
		c.take(4)
	}
	c.take(1)
}
