package bridge

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"
)

// position is how far a producer has read its file. It knows the file by its text,
// since a name is given to others and an inode does not survive a copy.
type position struct {
	offset int64
	digest uint64
	// skipping is set inside a line that was too long.
	skipping bool
}

const (
	positionForm = "1 %d %x %t"
	digestSpan   = 1024
)

func (p position) String() string { return fmt.Sprintf(positionForm, p.offset, p.digest, p.skipping) }

func parsePosition(text string) (p position, err error) {
	if text == "" {
		return p, nil
	}
	if _, err := fmt.Sscanf(text, positionForm, &p.offset, &p.digest, &p.skipping); err != nil {
		return p, errors.New("its stored position needs a newer Portent")
	}
	return p, nil
}

// passage is some text of a file, with what the digest needs from before it.
type passage struct {
	from                 position
	head, previous, text []byte
}

// readPassage reads up to size bytes from a position, unless the file no longer has what was read before it.
func readPassage(file *os.File, from position, size int) (p passage, same bool, err error) {
	span := min(from.offset, digestSpan)
	head, err := readAt(file, 0, int(span))
	if err != nil {
		return p, false, err
	}
	// One read has both the proof and the text, so the file cannot be rewritten between them.
	both, err := readAt(file, from.offset-span, int(span)+size)
	if err != nil || int64(len(both)) < span {
		return p, false, err
	}
	p = passage{from, head, both[:span], both[span:]}
	return p, from.offset == 0 || p.after(0).digest == from.digest, nil
}

func readAt(file *os.File, offset int64, size int) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	text := make([]byte, max(0, min(int64(size), info.Size()-offset)))
	n, err := file.ReadAt(text, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return text[:n], err
}

// after returns the position n bytes into the text.
func (p passage) after(n int) position {
	taken := p.text[:n]
	more := min(n, digestSpan-len(p.head))
	kept := min(len(p.previous), max(0, digestSpan-n))
	digest := xxh3.New()
	for _, part := range [][]byte{p.head, taken[:more], p.previous[len(p.previous)-kept:], taken[max(0, n-digestSpan):]} {
		_, _ = digest.Write(part) // a hash never fails
	}
	return position{offset: p.from.offset + int64(n), digest: digest.Sum64()}
}
