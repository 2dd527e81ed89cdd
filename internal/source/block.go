package source

import (
	"bytes"
	"errors"

	"github.com/portent-cep/portent/internal/codec"
)

// blockSize bounds how far a block can take a batch past its number of records.
const blockSize = 16 << 10

// nextBlock takes many whole lines as one record, so that the decoders share the work of cutting them apart.
func (w *window) nextBlock() (record, bool) {
	end := bytes.LastIndexByte(w.data[:min(len(w.data), blockSize)], '\n') + 1
	if end == 0 || w.newline != '\n' {
		return w.nextLine()
	}
	r := record{text: w.data[:end], line: w.line}
	r.lines = bytes.Count(r.text, []byte("\n"))
	w.pass(end, r.lines)
	return r, true
}

// decodeBlock decodes the lines that follow one another from a line's number on.
func (b *Batch) decodeBlock(p *plan, text []byte, line int) {
	for len(text) > 0 {
		if p.run != nil {
			b.Events, text = p.run(b.decoder, text, b.Events)
			for ; len(b.Lines) < len(b.Events); line++ {
				b.Lines = append(b.Lines, line)
			}
		}
		var one []byte
		if one, text = cutLine(text); !isBlank(one) {
			b.decodeLine(p, one, line)
		}
		line++
	}
}

func cutLine(text []byte) (line, rest []byte) {
	end := bytes.IndexByte(text, '\n')
	if end < 0 {
		return text, nil
	}
	if line, rest = text[:end], text[end+1:]; end > 0 && line[end-1] == '\r' {
		line = line[:end-1]
	}
	return line, rest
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
