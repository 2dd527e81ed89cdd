package web

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/portent-cep/portent/internal/document"
)

// The limits on a body, which hold both before and after unpacking.
const (
	MaxEvents = 32 << 20
	MaxRules  = document.MaxSize
	// MaxCommand is for a small JSON object.
	MaxCommand = 16 << 10
)

const (
	// A body takes no room until headSize bytes, or all of it, have come. So a mere promise of a length holds none.
	headSize  = 32 << 10
	smallBody = 1 << 20
	smallRoom = 64 << 20
	largeRoom = 128 << 20
)

const gzipSignature = "\x1f\x8b"

var heads = sync.Pool{New: func() any { return new([headSize]byte) }}

var errTooLarge = errors.New("too large")

// ReadBody reads a body of at most limit bytes, and unpacks gzip. The bytes are the
// caller's for good, but count against the server's room for bodies until release.
func (k *Kit) ReadBody(w http.ResponseWriter, r *http.Request, limit int64) (body []byte, release func(), err error) {
	in, length, err := openBody(r, limit)
	if err == nil {
		body, release, err = k.read(w, r, in, length, limit)
	}
	if err != nil {
		w.Header().Set("Connection", "close")
		return nil, nil, explainBody(err, limit)
	}
	if bytes.HasPrefix(body, []byte(gzipSignature)) {
		release()
		return nil, nil, Errorf(http.StatusUnsupportedMediaType, "unsupported-media-type", `the body is compressed; send it with "Content-Encoding: gzip"`)
	}
	return body, release, nil
}

// openBody gives a length of -1 if it is not known.
func openBody(r *http.Request, limit int64) (in io.Reader, length int64, err error) {
	if r.ContentLength > limit {
		return nil, 0, errTooLarge
	}
	// Without the writer, which is the middleware's wrapper and so of no use to it.
	in = http.MaxBytesReader(nil, r.Body, limit)
	switch strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ",")) {
	case "", "identity":
		return in, r.ContentLength, nil
	case "gzip", "x-gzip":
		unpacked, err := gzip.NewReader(in)
		if errors.Is(err, io.EOF) {
			return http.NoBody, 0, nil
		}
		return http.MaxBytesReader(nil, unpacked, limit), -1, err
	}
	return nil, 0, Errorf(http.StatusUnsupportedMediaType, "unsupported-media-type", "the only Content-Encoding is gzip")
}

func (k *Kit) read(w http.ResponseWriter, r *http.Request, in io.Reader, length, limit int64) ([]byte, func(), error) {
	buffer := heads.Get().(*[headSize]byte)
	defer heads.Put(buffer)
	head, whole, err := readHead(in, buffer[:])
	if err != nil {
		return nil, nil, err
	}
	if whole {
		length = int64(len(head))
	}
	room, size := k.large, length
	if length < 0 {
		size = limit
	}
	if size <= smallBody {
		room = k.small
	}
	interrupt := func() { _ = http.NewResponseController(w).SetReadDeadline(time.Unix(1, 0)) }
	place := room.take(r.Context(), size, interrupt)
	if place == nil {
		return nil, nil, Errorf(http.StatusServiceUnavailable, "behind", "the server has too many bodies in hand")
	}
	body, err := readRest(head, in, length)
	if !place.arrived(int64(len(body))) {
		err = os.ErrDeadlineExceeded
	}
	if err != nil {
		place.leave()
		return nil, nil, err
	}
	return body, place.leave, nil
}

// readHead is not io.ReadFull, which would not tell a short body from one that was cut off.
func readHead(in io.Reader, buffer []byte) (head []byte, whole bool, err error) {
	var filled, n int
	for filled < len(buffer) && err == nil {
		n, err = in.Read(buffer[filled:])
		filled += n
	}
	if err == io.EOF {
		return buffer[:filled], true, nil
	}
	return buffer[:filled], false, err
}

func readRest(head []byte, in io.Reader, length int64) ([]byte, error) {
	if length < 0 {
		return io.ReadAll(io.MultiReader(bytes.NewReader(head), in))
	}
	body := make([]byte, length)
	_, err := io.ReadFull(in, body[copy(body, head):])
	return body, err
}

func explainBody(err error, limit int64) error {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch _, explained := errors.AsType[*Problem](err); {
	case explained:
		return err
	case tooLarge || errors.Is(err, errTooLarge):
		return Errorf(http.StatusRequestEntityTooLarge, "too-large", "the body is larger than %s", sizeText(limit))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return Errorf(http.StatusRequestTimeout, "too-slow", "the body came too slowly; send it in smaller parts")
	}
	return BadRequest("the body cannot be read: %v", err)
}

func sizeText(size int64) string {
	if size >= 1<<20 {
		return fmt.Sprint(size>>20, " MiB")
	}
	return fmt.Sprint(size>>10, " KiB")
}
