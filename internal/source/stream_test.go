package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// endless repeats its text, and counts the bytes that it has given.
type endless struct {
	text  string
	given atomic.Int64
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.given.Load()%int64(len(e.text)):])
	e.given.Add(int64(n))
	return n, nil
}

// onOneCoreAndTwo covers a reader that works alone, and one that has goroutines.
func onOneCoreAndTwo(t *testing.T, test func(*testing.T)) {
	for _, cores := range []int{1, 2} {
		t.Run(fmt.Sprint(cores, " cores"), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			test(t)
		})
	}
}

func TestReadingAllocatesNothingOnceItHasItsBatches(t *testing.T) {
	for name, network := range map[string]*model.Network{"a.jsonl": payments(), "a.firehose": datums(event.String, event.Int, event.Bool)} {
		text := map[string]string{"a.jsonl": `{"Name":"Pay","OccurrenceTime":5,"card_id":"a","amount":1.5}` + "\n", "a.firehose": "packet 1\n1,0,0\n2,77,1\n"}[name]
		onOneCoreAndTwo(t, func(t *testing.T) {
			r, err := NewReader(name, &endless{text: strings.Repeat(text, 10_000)}, network, Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			const batches = 50
			read := func() {
				for range batches {
					b, _ := r.Next()
					b.Release()
				}
			}
			if n := testing.AllocsPerRun(1, read); n >= batches {
				t.Errorf("%s: %v allocations for %d batches", name, n, batches)
			}
		})
	}
}

func TestOrderIsKeptAcrossBatches(t *testing.T) { onOneCoreAndTwo(t, testOrder) }

func testOrder(t *testing.T) {
	events := 10 * batchRecords
	var input bytes.Buffer
	for i := range events {
		fmt.Fprintf(&input, "{\"Name\":\"Pay\",\"OccurrenceTime\":%d,\"card_id\":\"c\\t%[1]d\",\"extra\":0}\n", i)
	}
	r, err := NewReader("-", &input, payments(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	n := 0
	for b, err := r.Next(); err == nil; b, err = r.Next() {
		for i := range b.Events {
			if got := showEvent(&b.Events[i]); got != fmt.Sprintf("Pay %d c\t%[1]d", n) || b.Lines[i] != n+1 {
				t.Fatalf("event %d is %s, on line %d", n, got, b.Lines[i])
			}
			n++
		}
		if want := (Times{All: true, Greatest: int64(n - 1), Last: int64(n - 1)}); b.Times != want {
			t.Errorf("up to event %d the times are %+v", n, b.Times)
		}
		b.Release()
	}
	want := Tally{Defaulted: map[string]int64{"Pay.amount": int64(events)}, Unknown: map[string]int64{"Pay.extra": int64(events)}}
	if diff := cmp.Diff(want, r.Tally()); diff != "" || n != events {
		t.Errorf("%d events\n%s", n, diff)
	}
}

// In a bubble, a Next that waited for more input would be reported as a deadlock.
func TestTypedEventsDoNotWaitForMore(t *testing.T) { onOneCoreAndTwo(t, testTyping) }

func testTyping(t *testing.T) {
	for _, typed := range [][]string{
		{payA + "\n", payB + "\n"},
		{"[" + payA, ",\n" + payB},
		{"{\n" + payA[1:], payB},
		{"Name,card_id\nPay,a\n", "Pay,b\r\n"},
		{"Name=Pay;card_id=a\n", "Name=Pay;card_id=b\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			input, keyboard := io.Pipe()
			defer keyboard.Close()
			go io.WriteString(keyboard, typed[0]+"\n") //nolint:errcheck // A failure shows as a missing event.
			r, err := NewReader("-", input, payments(), Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			for _, want := range []string{"Pay a", "Pay b"} {
				b, err := r.Next()
				if err != nil || len(b.Events) != 1 || showEvent(&b.Events[0]) != want {
					t.Fatalf("%q: got %v, %v", typed, b, err)
				}
				if want == "Pay a" {
					go io.WriteString(keyboard, typed[1]) //nolint:errcheck // As above.
				}
			}
		})
	}
}

// The bubble also fails if Close leaves a goroutine behind.
func TestReadingKeepsPaceWithTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	synctest.Test(t, func(t *testing.T) {
		input := &endless{text: strings.Repeat(payA+"\n", 1000)}
		r, err := NewReader("-", input, payments(), Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		synctest.Wait()
		if read, most := input.given.Load(), int64((maxDecoders+2)*(batchRecords*len(payA+"\n")+blockSize)+2*readSize); read > most {
			t.Errorf("read %d bytes ahead", read)
		}
		if b, _ := r.Next(); len(b.Events) < batchRecords || len(b.Events) > batchRecords+blockSize/len(payA) {
			t.Errorf("a batch has %d events", len(b.Events))
		}
	})
}

func TestHugeRecordsAreRefusedWithoutBeingHeld(t *testing.T) {
	const size, tooLong = 12 << 20, "the record is longer than the limit of 1 MiB"
	for _, c := range []struct{ before, filler, after, want string }{
		{payA + "\n" + `{"card_id":"`, "x", "\"}\n" + payB, "1: Pay a\n2! " + tooLong + "\n3: Pay b"},
		{`{"x":`, "[", "\n" + payB, "1! " + tooLong + "\n2: Pay b"},
		{`[{"card_id":"`, "x", "\"},\n" + payB + "]", "1! element 1: " + tooLong + "\n2: Pay b"},
		{"Name,card_id\nPay,\"", "x", "\"\nPay,b", "2! " + tooLong + "\n3: Pay b"},
		{"Name=Pay;card_id=", "x", "\nName=Pay;card_id=b", "1! " + tooLong + "\n2: Pay b"},
	} {
		filler := io.LimitReader(&endless{text: strings.Repeat(c.filler, 1<<16)}, size)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := transcript("-", io.MultiReader(strings.NewReader(c.before), filler, strings.NewReader(c.after)), payments(), Options{})
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; got != c.want || allocated > size*3/4 {
			t.Errorf("%s... allocates %d bytes and gives\n%s", c.before, allocated, got)
		}
	}
}

func TestRecordAtTheLimitIsRead(t *testing.T) {
	const frame = `{"Name":"Pay","x":""}`
	sized := func(n int) string { return frame[:len(frame)-2] + strings.Repeat("x", n-len(frame)) + "\"}\r\n" }
	for _, format := range []string{"jsonl", "json"} {
		got := transcript("-", strings.NewReader(sized(codec.MaxRecord)+sized(codec.MaxRecord+1)+payA), payments(), Options{Format: format})
		if got != "1: Pay\n2! the record is longer than the limit of 1 MiB\n3: Pay a" {
			t.Errorf("%s: %s", format, got)
		}
	}
}

func TestFailedInputLosesOnlyItsCutRecord(t *testing.T) {
	for input, want := range map[string]string{
		"Name,amount\nPay,10\nPay,2": "2: Pay 10.0\nerror: cut",
		"[\n" + payA + `,{"Na`:       "2: Pay a\nerror: cut",
		"Nam":                        "error: cut",
	} {
		if got := transcript("-", io.MultiReader(strings.NewReader(input), iotest.ErrReader(errors.New("cut"))), payments(), Options{}); got != want {
			t.Errorf("%q gives\n%s", input, got)
		}
	}
}
