package firehose

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/replay"
	"github.com/portent-cep/portent/rules"
)

const tableSize = 262_144

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too many datums")
	}
}

func official(stream int) setup { return setup{stream, tableSize, 24} }

// shipped loads a stream's network, with the numbers of a setup.
func shipped(tb testing.TB, s setup) *epn.Network {
	tb.Helper()
	source := must(fs.ReadFile(rules.Files(), fmt.Sprintf("firehose-%d.json", s.stream)))
	numbers := strings.NewReplacer(fmt.Sprint(tableSize), fmt.Sprint(s.size), "values = 24", fmt.Sprint("values = ", s.values))
	network, problems := epn.Load([]byte(numbers.Replace(string(source))), agents.Builtin())
	if len(problems) > 0 {
		tb.Fatal(problems)
	}
	return network
}

func run(tb testing.TB, network *epn.Network, text []byte) (verdicts []verdict, summary *replay.Summary) {
	tb.Helper()
	var out, messages bytes.Buffer
	summary = replay.Run(network, []string{"-"}, replay.Streams{In: bytes.NewReader(text), Out: &out, Messages: &messages}, replay.Options{})
	if summary.Failed() || messages.String() != summary.String() {
		tb.Fatalf("%.2000s", &messages)
	}
	for line := range bytes.Lines(out.Bytes()) {
		var v verdict
		if err := json.Unmarshal(line, &v); err != nil || !bytes.HasPrefix(line, []byte(`{"Name":"Verdict"`)) {
			tb.Fatalf("%s: %v", line, err)
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, summary
}

// recorded is what the C++ reference made of a recording.
type recorded struct {
	Packets, Datums int64
	Counts          map[string]int
	Keys            map[string][]string
}

func record(verdicts []verdict, summary *replay.Summary) recorded {
	names := map[[2]bool]string{{true, true}: "true_positives", {true, false}: "false_positives", {false, true}: "false_negatives", {}: "true_negatives"}
	r := recorded{summary.Packets.Read, summary.Read, map[string]int{}, map[string][]string{}}
	for _, name := range names {
		r.Counts[name], r.Keys[name] = 0, nil
	}
	for _, v := range verdicts {
		name := names[[2]bool{v.Flagged, v.Biased}]
		r.Counts[name], r.Keys[name] = r.Counts[name]+1, append(r.Keys[name], v.Key)
	}
	delete(r.Keys, "true_negatives")
	return r
}

func TestTheOfficialStreamsGetTheReferencesVerdicts(t *testing.T) {
	long(t)
	// The recordings are not ours to distribute, so they lie beside the checkout.
	const dir = "../../../shared/firehose"
	text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		t.Skip("the recorded streams are absent:", err)
	}
	type recording struct {
		recorded
		File     string
		Analytic int
		WithLoss recorded `json:"with_loss"`
	}
	var all struct{ PowerLaw, Active, TwoLevel recording }
	if err := json.Unmarshal(text, &all); err != nil {
		t.Fatal(err)
	}
	for _, want := range []recording{all.PowerLaw, all.Active, all.TwoLevel} {
		t.Run(want.File, func(t *testing.T) {
			network := shipped(t, official(want.Analytic))
			text := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(dir, want.File))))))))
			if diff := cmp.Diff(want.recorded, record(run(t, network, text)), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("-reference +Portent:\n%s", diff)
			}
			verdicts, summary := run(t, network, withLoss(text))
			if diff := cmp.Diff(want.WithLoss, record(verdicts, summary), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("with loss, -reference +Portent:\n%s", diff)
			}
			// The loss of the very last packet leaves no gap.
			if lost := (want.Packets - 1) / 100; summary.Packets.Lost != lost {
				t.Errorf("counted %d lost packets, not %d", summary.Packets.Lost, lost)
			}
		})
	}
}

var endsIn99 = regexp.MustCompile(`^\d*99\n`)

func withLoss(text []byte) (kept []byte) {
	for packet := range bytes.SplitSeq(text, []byte("packet ")) {
		if len(packet) > 0 && !endsIn99.Match(packet) {
			kept = append(append(kept, "packet "...), packet...)
		}
	}
	return kept
}

func generate(settings Settings, packets int) (text []byte) {
	g := New(settings)
	text = make([]byte, 0, 1300*packets)
	for range packets {
		text = g.Append(text)
	}
	return text
}

// compareWithModel also holds the tables equal, by how many keys they have and have forgotten.
func compareWithModel(t *testing.T, s setup, text []byte) *model {
	t.Helper()
	m := runModel(s, text)
	verdicts, summary := run(t, shipped(t, s), text)
	if diff := cmp.Diff(m.verdicts, verdicts); diff != "" || len(verdicts) == 0 {
		t.Errorf("%d verdicts, -model +Portent:\n%.2000s", len(verdicts), diff)
	}
	for _, rule := range summary.Rules {
		want := map[string]*table{"Assemble": &m.outer, "Judge": &m.inner}[rule.Name]
		if rule.Windows != len(want.byKey) || rule.Evicted != int64(want.forgotten) {
			t.Errorf("%s has %d keys and forgot %d; the model %d and %d", rule.Name, rule.Windows, rule.Evicted, len(want.byKey), want.forgotten)
		}
	}
	return m
}

func TestGeneratedStreamsGetTheModelsVerdicts(t *testing.T) {
	long(t)
	// An inner key would take thirty million datums to have 24 values.
	for s, packets := range map[setup]int{official(PowerLaw): 5_000, official(ActiveSet): 25_000, {TwoLevel, tableSize, 2}: 40_000} {
		t.Run(fmt.Sprint(s.stream), func(t *testing.T) {
			m := compareWithModel(t, s, generate(Settings{Stream: s.stream, Seed: 7}, packets))
			if forgotten := m.outer.forgotten + m.inner.forgotten; s.stream != PowerLaw && forgotten < tableSize {
				t.Errorf("only %d keys were forgotten", forgotten)
			}
		})
	}
}

// In the generated streams a live key is hardly ever forgotten, and no piece is repeated. Here both are common.
func TestCrowdedTablesGetTheModelsVerdicts(t *testing.T) {
	const size, datums = 12, 30_000
	random := rand.New(rand.NewPCG(1, 2))
	someKey := func() uint64 { return ^uint64(0) - uint64(3*random.ExpFloat64())*0x0123_4567_89ab_cdef }
	var values, pieces []byte
	var outer [size + 3]liveKey
	for i := range datums {
		if i%50 == 0 {
			values, pieces = fmt.Appendln(values, "packet", i/50), fmt.Appendln(pieces, "packet", i/50)
		}
		values = fmt.Appendf(values, "%d,%d,%d\n", someKey(), random.IntN(5)/4, random.IntN(2))
		slot := random.IntN(len(outer))
		k := &outer[slot]
		if k.seen = k.seen%5 + 1; k.seen == 1 {
			k.key, k.inner, k.tail = uint64(slot), someKey(), uint8(10*random.IntN(2)+random.IntN(5)/4)
		}
		// One piece in twenty is lost, and one is sent twice.
		for range [20]int{2, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}[random.IntN(20)] {
			pieces = appendPiece(pieces, *k)
		}
	}
	for stream, text := range map[int][]byte{ActiveSet: values, TwoLevel: pieces} {
		m := compareWithModel(t, setup{stream, size, 24}, text)
		judged := map[string]bool{}
		for _, v := range m.verdicts {
			judged[v.Key] = true
		}
		if len(judged) == len(m.verdicts) {
			t.Errorf("stream %d: no key was forgotten and judged again", stream)
		}
	}
}

// A run's allocations are for its start, its growth and what it derives.
func TestADatumAllocatesNothing(t *testing.T) {
	long(t)
	for stream := PowerLaw; stream <= TwoLevel; stream++ {
		const packets = 4000
		settings, network := Settings{Stream: stream}, shipped(t, setup{stream, 1000, 24})
		text := generate(settings, packets)
		allocations := testing.AllocsPerRun(1, func() {
			replay.Run(network, []string{"-"}, replay.Streams{In: bytes.NewReader(text), Out: io.Discard, Messages: io.Discard}, replay.Options{})
		})
		if each := allocations / float64(packets*settings.PerPacket()); each > 0.05 {
			t.Errorf("stream %d: %.3f allocations for a datum", stream, each)
		}
	}
}

// BenchmarkRun is for profiles. scenarios/firehosebench has the comparison with the reference.
func BenchmarkRun(b *testing.B) {
	for stream := PowerLaw; stream <= TwoLevel; stream++ {
		b.Run(fmt.Sprint(stream), func(b *testing.B) {
			network, text := shipped(b, official(stream)), generate(Settings{Stream: stream}, 50_000)
			var datums int64
			for b.Loop() {
				datums += replay.Run(network, []string{"-"}, replay.Streams{In: bytes.NewReader(text), Out: io.Discard, Messages: io.Discard}, replay.Options{}).Read
			}
			b.ReportMetric(float64(b.Elapsed())/float64(datums), "ns/datum")
		})
	}
}
