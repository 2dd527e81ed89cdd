package partition

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/testservice"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

const source = `{"epn": {"name": "orders",
	"events": [{"name": "Order", "attributes": [{"name": "id", "type": "String"}, {"name": "note", "type": "String"}]},
		{"name": "Unpaid", "attributes": [{"name": "id", "type": "String"}, {"name": "note", "type": "String"}]},
		{"name": "Payment", "attributes": [{"name": "id", "type": "String"}]}],
	"epas": [{"name": "NoPayment", "epaType": "Pattern", "key": "id", "within": 100, "inputEvents": [{"name": "Order"}, {"name": "Payment"}],
		"steps": [{"name": "order", "event": "Order"}, {"not": "Payment"}],
		"derivedEvents": [{"name": "Unpaid", "expressions": {"id": "order.id", "note": "order.note"}}]}]}}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type parts struct{ sync.Map }

func (p *parts) Put(_ context.Context, position uint64, partition int, part []byte) error {
	p.Store(fmt.Sprint(position, partition), part)
	return nil
}

func (p *parts) Get(_ context.Context, position uint64, partition int) ([]byte, error) {
	if part, found := p.Load(fmt.Sprint(position, partition)); found {
		return part.([]byte), nil
	}
	return nil, fs.ErrNotExist
}

// rig runs a network over partitions, and the same on one engine.
type rig struct {
	t *testing.T
	Config
	network       *epn.Network
	link          *Link
	spread, alone *engine.Engine
	got, want     []string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	dialer, err := client.NewDialer(client.Settings{Brokers: []string{testservice.Kafka(t)}})
	must(t, err)
	r := &rig{t: t, Config: Config{
		Dialer: dialer, Prefix: "partition-" + rand.Text(), Count: 3, Parts: &parts{}, Kinds: []epn.Kinds{agents.Builtin()},
		SessionTimeout: 10 * time.Second, Log: slog.New(slog.DiscardHandler),
	}}
	must(t, Create(t.Context(), r.Config))
	t.Cleanup(func() { must(t, Delete(context.WithoutCancel(t.Context()), r.Config)) })
	r.network, _ = epn.Load([]byte(source), r.Kinds...)
	r.alone = engine.New(r.network, engine.Options{})
	r.spread = engine.New(r.network, r.connect())
	return r
}

func (r *rig) connect() engine.Options {
	// Topics that were made just now may not have leaders yet.
	must(r.t, r.persist(r.t.Context(), "connect", func() (err error) {
		r.link, err = Connect(r.t.Context(), r.Config)
		return err
	}))
	return engine.Options{Backstage: backstage.Options{Partitions: r.link, Source: []byte(source)}}
}

func (r *rig) serve(member string, edits ...func(*Config)) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	config := r.Config
	config.Member = member
	for _, edit := range edits {
		edit(&config)
	}
	var serving sync.WaitGroup
	serving.Go(func() { Serve(ctx, config) })
	r.t.Cleanup(serving.Wait)
	return func() {
		cancel()
		serving.Wait()
	}
}

func into(texts *[]string) engine.Emit {
	return func(derived []*epn.Event) error {
		for _, e := range derived {
			id, _ := e.Get("EventId")
			note, _ := e.Get("note")
			*texts = append(*texts, fmt.Sprint(id, note))
		}
		return nil
	}
}

func (r *rig) orders(at int, note string) (batch []*epn.Event) {
	for i := range 20 {
		e, err := r.network.ParseEvent(fmt.Appendf(nil, `{"Name": "Order", "OccurrenceTime": %d, "id": "%d-%d", "note": %q}`, at, at, i, note))
		must(r.t, err)
		batch = append(batch, e)
	}
	return batch
}

func (r *rig) order(at int, note string) {
	r.t.Helper()
	_, err := r.spread.Apply(r.orders(at, note), into(&r.got))
	must(r.t, err)
	_, err = r.alone.Apply(r.orders(at, note), into(&r.want))
	must(r.t, err)
}

func (r *rig) expect(alerts int) {
	r.t.Helper()
	if !slices.Equal(r.got, r.want) || len(r.got) != alerts {
		r.t.Fatalf("%d alerts over partitions and %d on one engine, want the same %d", len(r.got), len(r.want), alerts)
	}
}

func (r *rig) save(position uint64) []byte {
	home := r.spread.Snapshot()
	must(r.t, r.link.Save(position))
	return home
}

func (r *rig) await(what string, holds func() bool) {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	err := r.persist(ctx, what, func() error {
		if !holds() {
			return errors.New("not yet")
		}
		return nil
	})
	if err != nil {
		r.t.Fatalf("never: %s", what)
	}
}

func (r *rig) awaitOwners(members ...string) {
	r.await(fmt.Sprint("the owners are ", members), func() bool {
		owners, _ := Owners(r.t.Context(), r.Config)
		slices.Sort(owners)
		return slices.Equal(slices.Compact(owners), members)
	})
}

func TestWindowsMoveWithTheirPartitions(t *testing.T) {
	r := newRig(t)
	stopFirst := r.serve("http://first:1")
	r.order(0, "before any snapshot")
	stopSecond := r.serve("second")
	r.awaitOwners("http://first:1", "second")
	r.order(60, "")
	stopFirst()
	r.order(120, strings.Repeat("larger than a record ", 20_000))
	r.expect(20)

	r.save(7)
	r.await("what lies before the snapshot is deleted", func() bool {
		var first, next int64
		err := r.withClient(t.Context(), func(kafka *client.Client) (err error) {
			if first, err = kafka.GetOffset(r.work(), 0, sarama.OffsetOldest); err == nil {
				next, err = kafka.GetOffset(r.work(), 0, sarama.OffsetNewest)
			}
			return err
		})
		return err == nil && first == next-1
	})
	r.order(130, "after the snapshot")
	stopSecond()
	r.serve("third")
	r.order(1000, "")
	r.expect(80)
}

func TestANewHomeGoesOnFromASnapshotAndCutsTheOldOneOff(t *testing.T) {
	r := newRig(t)
	r.serve("only")
	r.order(0, "kept")
	home, old := r.save(1), r.spread
	_, err := old.Apply(r.orders(5, "never in the journal"), into(new([]string)))
	must(t, err)

	options := r.connect()
	must(t, r.link.Load(1))
	r.spread, err = engine.Restore(r.network, home, options)
	must(t, err)
	if _, err := old.Apply(r.orders(6, "from a deposed home"), into(new([]string))); !errors.Is(err, backstage.ErrCutOff) {
		t.Errorf("the old home got %v", err)
	}
	r.order(200, "")
	r.expect(20)

	home = r.save(2)
	var saved [][]byte
	for partition := range r.Count {
		part, err := r.Parts.Get(t.Context(), 2, partition)
		must(t, err)
		saved = append(saved, part)
	}
	if whole, err := Join(r.network, home, saved); err != nil || !slices.Equal(whole, r.alone.Snapshot()) {
		t.Errorf("the parts do not join to one engine's snapshot: %v", err)
	}

	r.connect()
	if err := r.link.Load(3); !errors.Is(err, backstage.ErrCutOff) || !strings.Contains(err.Error(), "snapshot at entry 3 is missing") {
		t.Errorf("loading what was never saved: %v", err)
	}
}

type unreachable struct{}

func (unreachable) Put(context.Context, uint64, int, []byte) error { return errors.New("no database") }

func (unreachable) Get(context.Context, uint64, int) ([]byte, error) {
	return nil, errors.New("no database")
}

func TestAServerWithoutItsDatabaseGivesItsPartitionsUp(t *testing.T) {
	r := newRig(t)
	r.serve("cut off", func(c *Config) { c.Parts, c.SessionTimeout = unreachable{}, 2*time.Second })
	r.serve("sound")
	r.awaitOwners("cut off", "sound")
	r.order(0, "")
	r.save(1)
	r.order(200, "")
	r.expect(20)
	r.awaitOwners("sound")
}

func TestARequestThatComesAgainIsAnsweredAgainAndNotRepeated(t *testing.T) {
	saved := &parts{}
	must(t, saved.Put(t.Context(), 4, 0, []byte("a part")))
	o := newOwner(Config{Parts: saved, Count: 1, SessionTimeout: time.Minute}, 0)
	record := message{head: head{term: 9, serial: 1, kind: kindLoad, position: 4}}.records("t", 0)[0].Value.(sarama.ByteEncoder)
	for offset := range int64(2) {
		must(t, o.take(t.Context(), offset, record))
		if answer := o.unsent[9]; answer.kind != kindAnswer || answer.serial != 1 {
			t.Errorf("at offset %d the answer is %+v", offset, answer)
		}
		clear(o.unsent)
		saved.Clear()
	}
}

func TestRecordsThatComeTwiceTooSoonOrMixedGiveEachMessageOnce(t *testing.T) {
	body := []byte(strings.Repeat("0123456789", pieceSize/4))
	values := func(writer uint64) (records [][]byte) {
		for _, record := range (message{head{term: 1, serial: 2, kind: kindAnswer, writer: writer}, body}).records("t", 0) {
			records = append(records, record.Value.(sarama.ByteEncoder))
		}
		return records
	}
	a, b, assembled := values(1), values(2), assembly{}
	var complete []int
	for i, record := range [][]byte{a[0], a[2], nil, []byte("noise"), b[0], a[0], a[1], b[1], a[2], a[2], b[2]} {
		if m, done := assembled.add(record); done && slices.Equal(m.body, body) {
			complete = append(complete, i)
		} else if done {
			t.Errorf("record %d completes another body", i)
		}
	}
	if !slices.Equal(complete, []int{8, 10}) {
		t.Errorf("completed by records %v", complete)
	}
}
