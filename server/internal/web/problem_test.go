package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"syscall"
	"testing"

	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

func TestErrorsThatAreHardToBringAboutAreMapped(t *testing.T) {
	full := &fs.PathError{Op: "write", Path: "/data/journal", Err: syscall.ENOSPC}
	for err, want := range map[error]string{
		fmt.Errorf("%w: %w", live.ErrNotWritten, full): "507 not-written, retry after : the journal cannot be written: " + syscall.ENOSPC.Error(),
		store.ErrFull:            "507 not-written, retry after : the store's disk is full",
		live.ErrBusy:             "503 behind, retry after 1: the network is too far behind to take more",
		live.ErrClosing:          "503 closing, retry after 1: the network is closing",
		live.ErrUndecided:        "503 undecided, retry after 1: the network has not answered in time, and may yet apply the request",
		live.ErrTooMany:          "409 too-many-networks, retry after : a server runs at most 1000 networks",
		context.DeadlineExceeded: "503 behind, retry after 1: the request ran out of time",
		fmt.Errorf("%w: %w", live.ErrStoreBehind, errors.New("user=ann")): "503 behind, retry after 1: the store is behind the engine",
	} {
		p, w := ProblemOf(err), httptest.NewRecorder()
		p.Write(w)
		if got := fmt.Sprintf("%d %s, retry after %s: %s", w.Code, p.Code, w.Header().Get("Retry-After"), p.Detail); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
