package live

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/store"
)

func (r *rig) consume(serial uint64, events ...string) error {
	w := source.NewRecordWriter([]source.Topic{{Name: "t"}})
	for line := range bytes.Lines(lines(events...)) {
		w.Add(0, 0, int64(w.Count), line)
	}
	_, err := r.main().Consume(r.t.Context(), w.Body, Offsets{serial, map[string]TopicOffsets{"t": {Next: []int64{int64(w.Count)}}}})
	return err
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
		is(t, r.consume(1, "A@0 b", "C@20"), errStaleOffsets)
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
