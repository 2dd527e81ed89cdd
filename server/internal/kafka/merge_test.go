package kafka

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/kafka/mapping"
	"github.com/portent-cep/portent/server/internal/live"
)

func TestTheOrderDoesNotDependOnTheFetches(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		logs, partitions := make([][]client.Record, 5), make([]*partition, 5)
		for i := range logs {
			partitions[i] = &partition{topic: i / 3, number: int32(i % 3)}
			for offset := range random.Int64N(12) {
				logs[i] = append(logs[i], client.Record{Offset: offset, Timestamp: offset + random.Int64N(4)})
			}
		}
		want, left := source.NewRecordWriter(nil), slices.Clone(logs)
		for {
			best := -1
			for i, log := range left {
				if len(log) > 0 && (best < 0 || cmp.Less(log[0].Timestamp, left[best][0].Timestamp)) {
					best = i
				}
			}
			if best < 0 {
				break
			}
			want.Add(best/3, int32(best%3), left[best][0].Offset, nil)
			left[best] = left[best][1:]
		}
		got, m := source.NewRecordWriter(nil), merger{}
		for round := 0; got.Count < want.Count && round < 1000; round++ {
			for i, p := range partitions {
				more := logs[i][p.next:min(int(p.next)+random.IntN(4), len(logs[i]))]
				p.records, p.next = append(p.records, more...), p.next+int64(len(more))
				p.drained = int(p.next) == len(logs[i]) && random.IntN(3) > 0
			}
			m.merge(partitions, got)
		}
		if !slices.Equal(got.Body, want.Body) {
			t.Fatalf("seed %d: got %v, want %v", seed, got.Body, want.Body)
		}
	}
}

func TestWhatKafkaHasIsToldFromWhatARestoredJournalDerives(t *testing.T) {
	last := live.Place{At: 100, Entry: 7, Step: 5}
	for place, want := range map[live.Place]bool{
		last: true, {At: 90, Entry: 6, Step: 9}: true,
		{At: 100, Entry: 7, Step: 6}: false, {At: 100, Entry: 8}: false, {At: 101, Entry: 3}: false,
	} {
		if covers(last, place) != want {
			t.Errorf("%+v: want %t", place, want)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	var o outlet
	o.add(live.Place{At: 1, Entry: 2, Step: 1 << 63}, mapping.Record{Topic: "t", Value: []byte("v")})
	o.add(live.Place{}, mapping.Record{Topic: "t", Key: []byte{}, Value: []byte("w")})
	if records, err := unpack(nil, o.messages[0]); err != nil || !records[0].isDeadLetter() || records[0].Key != nil || records[1].Key == nil {
		f.Fatal(records, err)
	}
	f.Add(o.messages[0][:9])
	f.Add(binary.AppendVarint([]byte{messageFormat, 0, 0, 0}, 1<<40))
	f.Fuzz(func(_ *testing.T, message []byte) { _, _ = unpack(nil, message) })
}

func TestWhetherARecordIsFarAheadWaitsForTheBatchesInFlight(t *testing.T) {
	network, problems := epn.Load([]byte(`{"epn": {"name": "n", "time": {"clock": "event"}, "events": [{"name": "A"}]}}`))
	if network == nil {
		t.Fatal(problems)
	}
	const in2099 = 4070908800000
	holding := func(number int32, at int64) *partition {
		value := fmt.Appendf(nil, `{"Name":"A","OccurrenceTime":%d}`, at)
		return &partition{number: number, records: []client.Record{{Value: value}}, next: 1, drained: true}
	}
	partitions, batch := []*partition{holding(0, in2099+1), holding(1, in2099)}, source.NewRecordWriter(nil)
	m := merger{readers: []*source.TopicReader{source.NewTopicReader(source.Topic{}, (*model.Sealed)(network).Open())}, started: true, behind: true}
	if m.merge(partitions, batch); !m.stuck || batch.Count > 0 {
		t.Fatalf("%d records were merged by a clock that was out of date", batch.Count)
	}
	m.latest, m.stuck = in2099, false
	if m.merge(partitions, batch); m.stuck || batch.Count != 2 {
		t.Errorf("%d records were merged", batch.Count)
	}
}
