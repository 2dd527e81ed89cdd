package bridge

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"github.com/portent-cep/portent/internal/codec"
)

const (
	usualRead = 128 << 10
	// longestRead has room for the longest record and its CR LF.
	longestRead = codec.MaxRecord + 2
	// stillness is how long a last line without a line break must stay the same to be taken as finished.
	stillness = 5 * time.Second
)

// fileReader is a File or Timed producer. Its position is the network's, never its own.
type fileReader struct {
	*worker
	// next has taken the name of file, which is read to its end first.
	file, next *os.File
	pace       pace
	// The file has ended in an unfinished line, at stillEnd, since stillSince.
	stillEnd   int64
	stillSince time.Time
}

func (r *fileReader) close() {
	r.file.Close()
	r.next.Close()
	r.file, r.next = nil, nil
}

func (r *fileReader) open() (*os.File, error) {
	return r.bridge.reach.open(r.Path, r.trusted(), os.O_RDONLY)
}

func (r *fileReader) step() (_ time.Duration, err error) {
	if r.file == nil {
		if r.file, err = r.open(); err != nil {
			return 0, err
		}
	}
	from, err := parsePosition(r.network.Resume(r.source()))
	if err != nil {
		return 0, err
	}
	p, same, err := readPassage(r.file, from, usualRead)
	if len(p.text) == usualRead && wholeLines(p.text) == 0 {
		p, same, err = readPassage(r.file, from, longestRead)
	}
	switch {
	case err != nil:
		// A handle on a share that went away stays bad.
		r.close()
		return 0, err
	case !same:
		r.log.Info("the producer's file was emptied or replaced, and is read from its start")
		r.pace = pace{}
		return 0, r.post(nil, position{}.String())
	case len(p.text) == 0:
		return r.atEnd()
	case from.offset == 0 && (bytes.HasPrefix(p.text, []byte("\xff\xfe")) || bytes.HasPrefix(p.text, []byte("\xfe\xff"))):
		r.close()
		return 0, fmt.Errorf("%q is in UTF-16; save it as UTF-8", r.Path)
	}
	r.setBusy(true)
	return r.take(p)
}

func (r *fileReader) take(p passage) (time.Duration, error) {
	end := wholeLines(p.text)
	switch {
	case p.from.skipping && end > 0:
		return 0, r.post(nil, p.after(bytes.IndexByte(p.text, p.text[end-1])+1).String())
	case p.from.skipping || end == 0 && len(p.text) == longestRead:
		inside, refused := p.after(len(p.text)), p.text
		if inside.skipping = true; p.from.skipping {
			refused = nil
		}
		return 0, r.post(refused, inside.String())
	case end == 0:
		return r.takeLast(p)
	}
	return r.send(p, end)
}

// wholeLines returns the length of those at the start of text.
func wholeLines(text []byte) int {
	if end := bytes.LastIndexByte(text, '\n'); end >= 0 || len(text) == 0 {
		return end + 1
	}
	// Old Macs end lines in CR alone. One at the very end may be half of CR LF.
	return bytes.LastIndexByte(text[:len(text)-1], '\r') + 1
}

// takeLast decides on a line without a line break: many files end so, and so does one that is being written.
func (r *fileReader) takeLast(p passage) (time.Duration, error) {
	if end := p.from.offset + int64(len(p.text)); end != r.stillEnd {
		r.stillEnd, r.stillSince = end, time.Now()
	}
	line, left := r.producer.Inspect(p.text), stillness-time.Since(r.stillSince)
	switch {
	case line.Whole || left <= 0 && (line.Sound || r.next != nil):
		return r.send(p, len(p.text))
	case left > 0:
		return min(left, r.producer.Poll), nil
	}
	return r.atEnd()
}

// send posts those of the lines up to end that are due.
func (r *fileReader) send(p passage, end int) (time.Duration, error) {
	next := r.pace
	n, wait := next.due(r.producer, p.text[:end], time.Now())
	if n > 0 {
		if err := r.post(p.text[:n], p.after(n).String()); err != nil {
			return 0, err
		}
		r.pace, r.stillEnd = next, 0
		return 0, nil
	}
	return wait, nil
}

// atEnd looks whether another file has taken the name.
func (r *fileReader) atEnd() (time.Duration, error) {
	if r.next != nil {
		r.file.Close()
		r.file, r.next, r.stillEnd = r.next, nil, 0
		return 0, nil
	}
	named, err := r.open()
	if err != nil {
		return 0, err
	}
	if replaces(named, r.file) {
		r.next = named
		return 0, nil
	}
	r.setBusy(false)
	return r.producer.Poll, named.Close()
}

// replaces is false while the new file is empty, since its writer may still be at the old one.
func replaces(named, open *os.File) bool {
	a, errNamed := named.Stat()
	b, errOpen := open.Stat()
	return errNamed != nil || errOpen != nil || !os.SameFile(a, b) && a.Size() > 0
}
