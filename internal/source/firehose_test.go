package source

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

func datums(kinds ...event.Kind) *model.Network {
	network := &model.Network{Time: model.Time{Zone: time.UTC}}
	var attributes []event.Attribute
	for i, kind := range kinds {
		attributes = append(attributes, event.Attribute{Name: string(rune('a' + i)), Kind: kind})
	}
	network.Types.Add(event.NewType("D", attributes))
	return network
}

func TestFireHose(t *testing.T) {
	const (
		clean    = "packet 0\n18446744073709551615,07,1\npacket 1\n5,010,0\n"
		want     = "2: D 18446744073709551615 7 true\n4: D 5 10 false"
		notDatum = `the line is neither "packet N" nor three whole numbers with commas between them`
	)
	for input, want := range map[string]string{
		clean:                                   want,
		"\uFEFF" + clean:                        want,
		strings.ReplaceAll(clean, "\n", "\r\n"): want,
		strings.ReplaceAll(clean, "\n", "\r"):   want,
		strings.ReplaceAll(clean, ",", " , "):   want,
		strings.TrimSpace(clean):                want,
		clean + "\n0\n0\n":                      want,
		clean + "12345":                         want + "\n5! " + notDatum,
		clean + "1,2\n1,2,0,4\n-1,2,0\n":        want + "\n5! " + notDatum + "\n6! " + notDatum + "\n7! " + notDatum,
		clean + "packet x\n1,2,3\n":             want + "\n5! " + notDatum + "\n6! c: \"3\" is not true, false, 1 or 0",
	} {
		for _, in := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			if got := transcript("-", in, datums(event.String, event.Int, event.Bool), Options{}); got != want {
				t.Errorf("%q: got\n%s\nwant\n%s", input, got, want)
			}
		}
	}
	for network, want := range map[*model.Network]string{
		datums(event.String, event.Int): "error: a FireHose datum has 3 fields, but D has attributes for 2",
		payments():                      "error: FireHose datums name no type, and the network has no single type that no rule derives; give the event type",
	} {
		if got := transcript("-", strings.NewReader(clean), network, Options{}); got != want {
			t.Errorf("got %s", got)
		}
	}
}

// A Reader takes the usual lines of a block by a short cut, and Decode takes none.
func TestTheShortCutForDatumsChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	digits := func(most int) (text string) {
		for range random.IntN(most + 1) {
			text += fmt.Sprint(random.IntN(10))
		}
		return text
	}
	var text []byte
	for range 3000 {
		text = fmt.Appendf(text, "%s,%s,%d\n", digits(26), digits(10), random.IntN(9)/4)
		if random.IntN(8) == 0 {
			text[len(text)-1-random.IntN(3)] = ",\n /:\xb1p0"[random.IntN(8)]
		}
	}
	for _, network := range []*model.Network{
		datums(event.String, event.Int, event.Bool), datums(event.String, event.Bool, event.Int), datums(event.Int, event.Int, event.Int),
		datums(event.String, event.Double, event.Int), datums(event.String, event.Int, event.Int, event.Int),
	} {
		options := Options{Format: "firehose"}
		body, err := Decode("-", text, network, options)
		if err != nil {
			t.Fatal(err)
		}
		got, want := strings.Split(transcript("-", strings.NewReader(string(text)), network, options), "\n"), showBatch(&body.Batch)
		if len(got) != len(want) {
			t.Fatalf("%d records, not %d", len(got), len(want))
		}
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("got %s, want %s", got[i], want[i])
			}
		}
	}
}

func TestLostPacketsAreCountedByTheirNumbers(t *testing.T) {
	for _, c := range []struct {
		about      string
		generators int
		numbers    []uint64
		lost       int64
	}{
		{"none", 1, []uint64{0, 1, 2}, 0},
		{"gaps", 1, []uint64{0, 2, 3, 203}, 200},
		{"a late start", 1, []uint64{500, 501}, 0},
		{"out of order", 1, []uint64{1, 0, 4, 2}, 1},
		{"repeats", 1, []uint64{0, 3, 3, 1, 1, 0}, 1},
		{"a generator that starts again", 1, []uint64{100, 102, 0, 1, 3}, 2},
		{"generators at their own pace", 2, []uint64{0, 2, 4, 1, 6, 8, 5}, 1},
	} {
		counter := packetCounter{generators: make([]numbering, c.generators)}
		for _, n := range c.numbers {
			counter.add(n)
		}
		if counter.Packets != (Packets{int64(len(c.numbers)), c.lost}) {
			t.Errorf("%s: got %+v", c.about, counter.Packets)
		}
	}
}
