package source

import (
	"bytes"
	"errors"
	"slices"

	"github.com/portent-cep/portent/internal/codec"
)

// blockSize bounds how far a block can take a batch past its number of records.
const blockSize = 16 << 10

// nextBlock takes many whole lines as one record, so that the decoders share the work of cutting them apart.
func (w *window) nextBlock() (record, bool) {
	if r, ok := w.readyBlock(); ok {
		return r, true
	}
	return w.nextLine()
}

// readyBlock takes only what has been read already.
func (w *window) readyBlock() (record, bool) {
	end := bytes.LastIndexByte(w.data[:min(len(w.data), blockSize)], '\n') + 1
	if end == 0 || w.newline != '\n' {
		return record{}, false
	}
	r := record{text: w.data[:end], line: w.line}
	r.lines = bytes.Count(r.text, []byte("\n"))
	w.pass(end, r.lines)
	return r, true
}

// decodeBlock decodes the lines that follow one another from a line's number on.
func (b *Batch) decodeBlock(p *plan, block []byte, line int) {
	for from := 0; from < len(block); line++ {
		if p.run != nil {
			b.Events, from = p.run(b.decoder, block, from, b.Events)
			if line = b.numberLines(line); from == len(block) {
				return
			}
		}
		text := block[from : from+bytes.IndexByte(block[from:], '\n')]
		if from += len(text) + 1; !isBlank(text) {
			b.decodeLine(p, bytes.TrimSuffix(text, []byte("\r")), line)
		}
	}
}

// numberLines gives the events that have no line those from first on, and returns the next.
func (b *Batch) numberLines(first int) (next int) {
	known := len(b.Lines)
	b.Lines = slices.Grow(b.Lines, len(b.Events)-known)[:len(b.Events)]
	lines := b.Lines[known:]
	for i := range lines {
		lines[i] = first + i
	}
	return first + len(lines)
}

func (b *Batch) decodeLine(p *plan, text []byte, line int) {
	if p.numbered {
		if number, ok := codec.PacketNumber(text); ok {
			b.packets = append(b.packets, number)
			return
		}
	}
	if e, err := p.decode(b.decoder, text); err == nil {
		b.Events, b.Lines = append(b.Events, e), append(b.Lines, line)
	} else if !errors.Is(err, codec.ErrNoEvent) {
		b.refuse(&span{line: line}, err)
	}
	b.placeWarnings(line)
}

// decodeBlocks is decode for a plan whose records may be blocks.
func (b *Batch) decodeBlocks(p *plan) {
	b.text = slices.Grow(b.text, codec.Slack)
	start := 0
	for i := range b.records {
		switch r := &b.records[i]; {
		case r.fault != nil:
			b.refuse(r, r.fault)
		case r.isBlock:
			b.decodeBlock(p, b.text[start:r.end], r.line)
		default:
			b.decodeLine(p, b.text[start:r.end], r.line)
		}
		start = b.records[i].end
	}
}
