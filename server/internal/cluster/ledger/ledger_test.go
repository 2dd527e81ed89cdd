package ledger

import (
	"bytes"
	"context"
	crypto "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// rig is a topic, and the entries that should be in it.
type rig struct {
	*testing.T
	config  Config
	entries []journal.Entry
	lost    error
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t}
	dialer, err := client.NewDialer(client.Settings{Brokers: []string{testservice.Kafka(t)}})
	r.must(err)
	kafka, err := dialer.Dial(context.WithoutCancel(t.Context()))
	r.must(err)
	r.config = Config{Dialer: dialer, Topic: crypto.Text(), Lost: func(err error) { r.lost = err }}
	r.must(kafka.CreateTopic(r.config.Topic, 1))
	t.Cleanup(func() { r.must(errors.Join(kafka.DeleteTopic(r.config.Topic), kafka.Close())) })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) is(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got %v, want %v", err, want)
	}
}

// open waits for a new topic to get its leader.
func (r *rig) open() *Ledger {
	r.Helper()
	r.config.Writer++
	l, err := Open(r.Context(), r.config)
	for giveUp := time.Now().Add(time.Minute); err != nil && r.config.Writer == 1 && time.Now().Before(giveUp); {
		l, err = Open(r.Context(), r.config)
	}
	r.must(err)
	r.Cleanup(func() { r.must(l.Close()) })
	return l
}

func (r *rig) group(sizes ...int) (group []journal.Entry) {
	for _, size := range sizes {
		body := make([]byte, size)
		crypto.Read(body)
		group = append(group, journal.Entry{Head: fmt.Append(nil, "of ", size), Body: body})
	}
	return group
}

func (r *rig) append(l *Ledger, sizes ...int) {
	r.Helper()
	group := r.group(sizes...)
	r.must(l.Append(group))
	r.entries = append(r.entries, group...)
}

func (r *rig) expect(l *Ledger, from, to uint64) {
	r.Helper()
	for e, err := range l.Read(from, to) {
		r.must(err)
		if want := r.entries[from-1]; e.Position != from || !bytes.Equal(e.Head, want.Head) || !bytes.Equal(e.Body, want.Body) {
			r.Fatalf("entry %d is %s, but the ledger gave %d, %s", from, want.Head, e.Position, e.Head)
		}
		from++
	}
	if from != to+1 {
		r.Fatalf("the reading ended before entry %d, and not after %d", from, to)
	}
}

func (r *rig) bounds(l *Ledger, first, last uint64) {
	r.Helper()
	if from, to := l.Bounds(); from != first || to != last {
		r.Fatalf("the bounds are %d and %d, not %d and %d", from, to, first, last)
	}
}

func firstError(l *Ledger, position uint64) error {
	for _, err := range l.Read(position, position) {
		return err
	}
	return nil
}

func TestAnyStretchIsReadAsItWasWritten(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	l := r.open()
	r.bounds(l, 1, 0)
	r.append(l, 0, pieceBytes-len("of 999954"), pieceBytes, 2*pieceBytes+5)
	for round := range 30 {
		if round%10 == 9 {
			l = r.open()
		}
		r.append(l, random.IntN(200_000), random.IntN(100), 0, random.IntN(3000))
	}
	r.append(l, 3*pieceBytes)
	last, size := uint64(len(r.entries)), l.Size()
	for _, l := range []*Ledger{l, r.open()} {
		if r.bounds(l, 1, last); l.Size() != size || size < 9<<20 || size > 11<<20 {
			t.Errorf("the size was %d and is %d", size, l.Size())
		}
		for range 20 {
			from := 1 + random.Uint64N(last)
			r.expect(l, from, min(last, from+random.Uint64N(6)))
		}
		if r.expect(l, 1, last); firstError(l, last+1) == nil {
			t.Error("an entry was read before it was written")
		}
	}

	l = r.open()
	r.must(l.Trim(61))
	for _, l := range []*Ledger{l, r.open()} {
		r.bounds(l, 62, last)
		r.expect(l, 62, last)
		r.is(firstError(l, 61), journal.ErrPruned)
	}
	r.must(l.Trim(last))
	r.bounds(r.open(), last, last)
	r.config.AtLeast = last + 1
	_, err := Open(t.Context(), r.config)
	r.is(err, journal.ErrDamaged)
}

func TestAnEarlierWriterAddsNothing(t *testing.T) {
	r := newRig(t)
	deposed := errors.New("deposed")
	var refusal error
	ending, end := context.WithCancel(t.Context())
	defer end()
	r.config.MayWrite = func(context.Context) error { return refusal }
	first := r.open()
	r.append(first, 1)
	second := r.open()
	r.append(second, 2)

	// Even one that believes it may write finds that it is behind.
	r.is(first.Append(r.group(3)), journal.ErrInDoubt)
	r.is(r.lost, ErrMovedOn)
	r.is(first.Append(r.group(3)), journal.ErrClosed)
	// It has fenced the second, which goes on since nothing has come between.
	r.append(second, 4)

	r.config.Writer++
	r.config.MayWrite = func(context.Context) error {
		if refusal != nil {
			end()
		}
		return refusal
	}
	third, err := Open(ending, r.config)
	r.must(err)
	defer third.Close()
	fourth := r.open()
	refusal = deposed
	r.is(third.Append(r.group(5)), deposed)
	r.append(fourth, 6)
	refusal = nil
	l := r.open()
	r.bounds(l, 1, 4)
	r.expect(l, 1, 4)
}

func TestACommitWhoseAnswerIsLost(t *testing.T) {
	r := newRig(t)
	l := r.open()
	unheard := func() ([]record, []journal.Entry) {
		group := r.group(pieceBytes, 7)
		records, err := l.describe(group)
		r.must(err)
		_, err = l.commit(append([]record(nil), records...), group)
		r.must(err)
		l.disconnect()
		r.entries = append(r.entries, group...)
		return records, group
	}
	records, group := unheard()
	end, err := l.reconnect(records)
	r.must(err)
	l.adopt(records, group, end)
	r.append(l, 8)
	l.tail, l.tailBytes = nil, 0
	r.expect(l, 2, 3)

	// If Append has given the group up, the network has not applied it, and must recover.
	unheard()
	r.is(l.Append(r.group(9)), ErrMovedOn)
	l = r.open()
	r.bounds(l, 1, 5)
	r.expect(l, 1, 5)
}
