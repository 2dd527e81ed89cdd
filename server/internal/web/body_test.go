package web

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func newTestKit() *Kit { return NewKit(nil, slog.New(slog.DiscardHandler)) }

func TestABodyOfAnySizeIsReadWholeAndGivesItsRoomBack(t *testing.T) {
	const limit = 2 * smallBody
	k := newTestKit()
	for _, size := range []int{0, 1, headSize - 1, headSize, headSize + 1, smallBody + 1, limit, limit + 1} {
		for _, length := range []int{size, -1} {
			sent := bytes.Repeat([]byte("abcdefg"), size/7+1)[:size]
			r := httptest.NewRequest(http.MethodPost, "/", iotest.HalfReader(bytes.NewReader(sent)))
			r.ContentLength = int64(length)
			body, release, err := k.ReadBody(httptest.NewRecorder(), r, limit)
			if size > limit {
				if p := ProblemOf(err); p == nil || p.Status != http.StatusRequestEntityTooLarge {
					t.Errorf("size %d, length %d: %v", size, length, err)
				}
				continue
			}
			if held := smallRoom + largeRoom - k.small.free - k.large.free; err != nil || !bytes.Equal(body, sent) || held != int64(size) {
				t.Fatalf("size %d, length %d: read %d bytes, holding %d: %v", size, length, len(body), held, err)
			}
			release()
		}
	}
	if k.small.free != smallRoom || k.large.free != largeRoom {
		t.Errorf("%d and %d bytes are free", k.small.free, k.large.free)
	}
}

func TestAKnownLengthIsAllocatedOnce(t *testing.T) {
	const size = 8 << 20
	k, r := newTestKit(), httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(make([]byte, size)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := k.ReadBody(httptest.NewRecorder(), r, MaxEvents)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > size+size/16 {
		t.Errorf("allocated %d bytes: %v", allocated, err)
	}
}

func TestRoomIsWaitedForAndOnlySlowUploadsLoseIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, never := newRoom(100), func() { t.Error("the wrong upload was interrupted") }
		read := r.take(t.Context(), 40, never)
		read.arrived(40)
		var slow *place
		slow = r.take(t.Context(), 30, func() { go slow.leave() })
		time.Sleep(time.Millisecond)
		younger := r.take(t.Context(), 30, never)

		began := time.Now()
		waiter := r.take(t.Context(), 30, never)
		if waited := time.Since(began); waited != patience || slow.arrived(30) || !younger.arrived(30) || !waiter.arrived(30) {
			t.Errorf("after %v the oldest upload alone should have lost its place", waited)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if r.take(ctx, 1, never) != nil {
			t.Error("the room is overfull")
		}
		time.AfterFunc(time.Millisecond, read.leave)
		if began = time.Now(); r.take(t.Context(), 40, never) == nil || time.Since(began) != time.Millisecond {
			t.Error("room that was given back was not taken at once")
		}
	})
}

func TestASlowUploaderIsCutOffForOneWhoWaits(t *testing.T) {
	const size = 4 * headSize
	k := newTestKit()
	k.small = newRoom(size)
	server := httptest.NewServer(k.Handle(func(w http.ResponseWriter, r *http.Request) error {
		_, release, err := k.ReadBody(w, r, MaxEvents)
		if err == nil {
			release()
		}
		return err
	}))
	defer server.Close()
	slow, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer slow.Close()
	fmt.Fprintf(slow, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", size, make([]byte, size/2))
	for free := int64(size); free > 0; runtime.Gosched() {
		k.small.mu.Lock()
		free = k.small.free
		k.small.mu.Unlock()
	}

	quick, err := http.Post(server.URL, "", bytes.NewReader([]byte("{}")))
	if err != nil || quick.StatusCode != http.StatusOK {
		t.Fatal(quick, err)
	}
	quick.Body.Close()
	cut, err := http.ReadResponse(bufio.NewReader(slow), nil)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"type":"about:blank","title":"Request Timeout","status":408,"code":"too-slow","detail":"the body came too slowly; send it in smaller parts"}`
	if text, _ := io.ReadAll(cut.Body); string(text) != want+"\n" {
		t.Errorf("the slow one got %s", text)
	}
}
