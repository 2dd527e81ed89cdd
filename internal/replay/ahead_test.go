package replay

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
	"testing/synctest"
)

func TestReadingAheadKeepsTheBytesAndThenTheError(t *testing.T) {
	text, broken := make([]byte, 3*aheadBytes+5), errors.New("broken")
	_, _ = rand.NewChaCha8([32]byte{}).Read(text)
	got, err := io.ReadAll(newReadAhead(io.MultiReader(iotest.HalfReader(bytes.NewReader(text)), iotest.ErrReader(broken))))
	if !bytes.Equal(got, text) || !errors.Is(err, broken) {
		t.Errorf("got %d bytes of %d, and %v", len(got), len(text), err)
	}
}

// The bubble also fails if stop leaves the goroutine behind.
func TestReadingAheadIsBounded(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		source := &io.LimitedReader{R: rand.NewChaCha8([32]byte{}), N: 10 * aheadBytes}
		defer newReadAhead(source).stop()
		synctest.Wait()
		if read := 10*aheadBytes - source.N; read != aheadBytes {
			t.Errorf("read %d bytes", read)
		}
	})
}
