package live

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/store"
)

func (r *rig) queue(follows *Consuming, serial uint64, events ...string) *Consuming {
	w := source.NewRecordWriter([]source.Topic{{Name: "t"}})
	for line := range bytes.Lines(lines(events...)) {
		w.Add(0, 0, int64(w.Count), line)
	}
	return r.main().Consume(r.t.Context(), w.Body, Offsets{serial, map[string]TopicOffsets{"t": {Next: []int64{int64(w.Count)}}}}, follows)
}

func (r *rig) consume(serial uint64, events ...string) error {
	return r.outcome(r.queue(nil, serial, events...))
}

func (r *rig) outcome(c *Consuming) error {
	_, err := c.Wait(r.t.Context())
	return err
}

// failingOnce is a journal whose next write fails.
type failingOnce struct {
	Journal
	failed bool
}

func (j *failingOnce) Append(group []journal.Entry) error {
	if j.failed {
		return j.Journal.Append(group)
	}
	j.failed = true
	return errors.New("no room")
}

func TestABatchOfRecordsTakesNoEffectWithoutTheOneBefore(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		first := r.queue(nil, 1, "C@1 a")
		second := r.queue(first, 2, "C@2 b")
		must(t, errors.Join(r.outcome(first), r.outcome(second)))

		pass(time.Second)
		r.main().journal = &failingOnce{Journal: r.main().journal}
		unwritten := r.queue(second, 3, "C@3 c")
		is(t, r.outcome(unwritten), ErrNotWritten)
		is(t, r.outcome(r.queue(unwritten, 4, "C@4 d")), ErrOutOfTurn)

		// This one was queued just too late to see the stop.
		must(t, r.main().Stop(t.Context(), "olga"))
		refused := &Consuming{network: r.main(), request: newRequest(&entry{Kind: kindEvents, Offsets: Offsets{Serial: 3}}), run: second.run}
		_, err := r.main().submit(t.Context(), refused.request)
		is(t, err, ErrStopped)
		must(t, r.main().Start(t.Context(), "olga"))
		is(t, r.outcome(r.queue(refused, 4, "C@4 d")), ErrOutOfTurn)

		must(t, r.consume(3, "C@3 c"))
		r.crash()
		r.open()
		equal(t, "the serial", r.main().Offsets().Serial, 3)
		r.expect("1 a", "2 b", "3 c")
	})
}

func TestAClockWithTopicsIdlesOnlyAsFarAsTheyAreCaughtUp(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.HasTopics = func(string) bool { return true }
		r.start(idlingClock, noB)
		must(t, r.consume(1, "A@0 a"))
		began := time.Now()
		pass(time.Hour)
		r.main().CaughtUp(began.Add(15*time.Second - time.Millisecond))
		pass(time.Hour)
		r.expect()
		r.main().Interrupted()
		pass(14 * time.Second)
		r.main().CaughtUp(time.Now())
		pass(time.Second)
		r.expect()
		r.main().CaughtUp(time.Now())
		pass(time.Millisecond)
		r.expect("10 no B for a")
	})
}

func TestABatchOfRecordsThatIsRepeatedHasNoEffect(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, noB)
		must(t, r.consume(1, "A@0 a"))
		is(t, r.consume(1, "A@0 b", "C@20"), ErrOutOfTurn)
		r.snapshot()
		must(t, r.main().Stop(t.Context(), "olga"))
		is(t, r.consume(2, "C@20", "C@20"), ErrStopped)
		r.crash()
		r.open()
		equal(t, "the offsets", r.main().Offsets(), Offsets{1, map[string]TopicOffsets{"t": {Next: []int64{1}}}})
		r.expect()
	})
}

// listing is an Outlet that makes a message of each call.
type listing struct{ messages []store.Message }

func (l *listing) add(at Place, what string) {
	text := fmt.Appendf(nil, "%d %x %s", at.Entry, at.Step, what)
	l.messages = append(l.messages, store.Message{Consumer: OutboxConsumer, Payload: text})
}

func (*listing) Inputs() []string { return []string{"A"} }
func (l *listing) Event(at Place, e *event.Event, d bool) {
	l.add(at, fmt.Sprint(d, e.Type().Name == "A"))
}
func (l *listing) DeadLetter(at Place, d DeadLetter) { l.add(at, d.Kind) }

func (l *listing) Take(messages []store.Message) []store.Message {
	messages, l.messages = append(messages, l.messages...), nil
	return messages
}

func TestOnlyUnsentMessagesAreStored(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.Outlet = func(string, *Rules) Outlet { return &listing{} }
		r.start(eventClock, noB)
		must(t, r.consume(1, "A@0 a", "A@1 b", "C@2"))
		unstored, _ := r.main().Outbound()
		equal(t, "the messages in memory", len(unstored), 2)
		r.main().Sent(unstored[0].Cursor)
		r.settle()
		stored, err := r.main().Store().Messages(t.Context(), OutboxConsumer, 0)
		must(t, err)
		equal(t, "the stored messages", stored, []store.Message{{Cursor: 1, Consumer: OutboxConsumer, Payload: unstored[1].Payload}})
		unstored, _ = r.main().Outbound()
		equal(t, "what is left in memory", []int{len(unstored), r.main().feed.unstoredBytes}, []int{0, 0})
	})
}

func TestAReplayNeitherRepeatsNorMovesAnOutletsMessages(t *testing.T) {
	for _, stored := range []bool{false, true} {
		bubble(t, func(t *testing.T, r *rig) {
			r.config.Outlet = func(string, *Rules) Outlet { return &listing{} }
			r.start(eventClock, noB)
			must(t, r.consume(1, "A@0 a", "A@1 b", "Z@1", "A@10 c", "C@30"))
			if stored {
				r.settle()
			}
			r.crash()
			r.open()
			messages, err := r.main().Store().Messages(t.Context(), OutboxConsumer, 0)
			must(t, err)
			var got []string
			for _, m := range messages {
				got = append(got, string(m.Payload))
			}
			equal(t, "the messages", got, []string{
				"2 100 false true", "2 200 false true", "2 100000000 true false", "2 100000100 false true",
				"2 200000000 true false", "2 300000000 true false", "2 8000000000000000 refused",
			})
		})
	}
}
