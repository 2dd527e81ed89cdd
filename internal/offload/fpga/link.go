package fpga

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/portent-cep/portent/internal/offload"
)

// The commands and sizes of correlator.v.
const (
	opIdentify uint32 = (iota + 1) << 28
	opSeek
	opStore
	opStep
	opMultiply
	opSums
	opCount
	opTotal

	identity = "1ACP"

	lanes           = 4
	tableRows       = 512
	entryBits       = 28
	coefficientBits = 16
	sumBytes        = 7
	maxTerms        = 4096
	maxSamples      = 2047
	stepBits        = 16
)

// burst is how many bytes of commands are gathered before they are sent.
const burst = 1 << 18

// link queues commands, and what is to be done with their replies.
type link struct {
	port     io.ReadWriter
	commands []byte
	awaited  []awaited
	// err is the first failure of the port. Nothing is sent after it.
	err error
}

type awaited struct {
	size int
	then func(reply []byte)
}

func (l *link) send(command uint32) {
	if l.commands = binary.LittleEndian.AppendUint32(l.commands, command); len(l.commands) >= burst {
		l.flush()
	}
}

func (l *link) ask(command uint32, size int, then func(reply []byte)) {
	l.awaited = append(l.awaited, awaited{size, then})
	l.send(command)
}

// flush reads while it writes, because the design takes no more commands when its replies back up.
func (l *link) flush() {
	defer func() { l.commands, l.awaited = l.commands[:0], l.awaited[:0] }()
	if l.err != nil {
		return
	}
	size, written := 0, make(chan error)
	for _, a := range l.awaited {
		size += a.size
	}
	go func() {
		_, err := l.port.Write(l.commands)
		written <- err
	}()
	replies := make([]byte, size)
	_, err := io.ReadFull(l.port, replies)
	if writeErr := <-written; writeErr != nil {
		err = writeErr
	}
	if err != nil {
		l.err = fmt.Errorf("%w: the link to the design is lost (%w)", offload.ErrBroken, err)
		return
	}
	for _, a := range l.awaited {
		a.then(replies[:a.size])
		replies = replies[a.size:]
	}
}

func (l *link) askSums(then func(sums [lanes]int64)) {
	l.ask(opSums, lanes*sumBytes, func(reply []byte) {
		var sums [lanes]int64
		for lane := range sums {
			var word [8]byte
			copy(word[8-sumBytes:], reply[lane*sumBytes:])
			sums[lane] = int64(binary.LittleEndian.Uint64(word[:])) >> (8 * (8 - sumBytes))
		}
		then(sums)
	})
}

func (l *link) askTotal(bins int, then func(total int64)) {
	l.ask(opTotal|uint32(bins-1), 4, func(reply []byte) { then(int64(binary.LittleEndian.Uint32(reply))) })
}
