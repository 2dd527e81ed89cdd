package codec

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

type transaction struct {
	Name            string
	OccurrenceTime  int64
	TransactionID   string  `json:"transaction_id"`
	IsCNP           int     `json:"is_cnp"`
	AmountEUR       float64 `json:"amount_eur"`
	CardPAN         string  `json:"card_pan"`
	CardExpDate     int64   `json:"card_exp_date"`
	CardCountry     int     `json:"card_country"`
	AcquirerCountry int     `json:"acquirer_country"`
	TerminalID      string  `json:"terminal_id"`
	CVVValidation   int     `json:"cvv_validation"`
}

const (
	transactionJSON = `{"Name":"Transaction","OccurrenceTime":%d,"transaction_id":"%032x","is_cnp":%d,"amount_eur":%.2f,"card_pan":"%032x",` +
		`"card_exp_date":%d,"card_country":%d,"acquirer_country":%d,"terminal_id":"%d","cvv_validation":16}`
	transactionCSV  = `Transaction,%d,%032x,%d,%.2f,%032x,%d,%d,%d,%d,16`
	transactionTags = `Name=Transaction;OccurrenceTime=%d;transaction_id=%032x;is_cnp=%d;amount_eur=%.2f;card_pan=%032x;` +
		`card_exp_date=%d;card_country=%d;acquirer_country=%d;terminal_id=%d;cvv_validation=16;`
)

// workload is a batch of card transactions in one format.
type workload struct {
	name    string
	records [][]byte
	decode  func(*Decoder, []byte) (event.Event, error)
	decoder *Decoder
}

func workloads() []workload {
	types := &event.Catalog{}
	types.Add(event.NewType("Transaction", []event.Attribute{
		{Name: "transaction_id", Kind: event.String}, {Name: "is_cnp", Kind: event.Int}, {Name: "amount_eur", Kind: event.Double},
		{Name: "card_pan", Kind: event.String}, {Name: "card_exp_date", Kind: event.Date}, {Name: "card_country", Kind: event.Int},
		{Name: "acquirer_country", Kind: event.Int}, {Name: "terminal_id", Kind: event.String}, {Name: "cvv_validation", Kind: event.Int},
	}))
	table := &Table{Delimiter: ",", Columns: append([]string{"Name", "OccurrenceTime"}, types.Types[0].Names()[2:11]...)}
	with := func(name, format string, decode func(*Decoder, []byte) (event.Event, error)) workload {
		w, random := workload{name: name, decode: decode, decoder: NewDecoder(Settings{Types: types})}, rand.New(rand.NewPCG(7, 8))
		// The records lie end to end, as those of a batch do.
		text := make([]byte, 0, 512<<10)
		for i := range int64(1024) {
			country, start := 1+random.IntN(200), len(text)
			text = fmt.Appendf(text, format, 1772280000000+3*i, random.Uint64(), random.IntN(2), 40*random.ExpFloat64(),
				random.Uint64(), 1772323200000+random.Int64N(1e11), country, country, random.IntN(5e6))
			w.records = append(w.records, text[start:])
		}
		return w
	}
	return []workload{
		with("json", transactionJSON, (*Decoder).JSON),
		with("json-of-a-new-shape", transactionJSON, func(d *Decoder, record []byte) (event.Event, error) {
			d.scan.data, d.scan.members = borrow(record), d.scan.members[:0]
			return d.parse()
		}),
		with("csv", transactionCSV, func(d *Decoder, record []byte) (event.Event, error) { return d.CSV(table, record) }),
		with("tag", transactionTags, func(d *Decoder, record []byte) (event.Event, error) { return d.Tag(Tags{";", "="}, record) }),
	}
}

func (w workload) run(tb testing.TB) {
	w.decoder.Reset()
	for _, record := range w.records {
		if _, err := w.decode(w.decoder, record); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestDecodingDoesNotAllocate(t *testing.T) {
	for _, w := range workloads() {
		w.run(t)
		if n := testing.AllocsPerRun(2, func() { w.run(t) }); n != 0 {
			t.Errorf("%s: %v allocations for a batch", w.name, n)
		}
	}
}

// BenchmarkDecode compares each format with encoding/json on the same events. The two
// take turns, and each counts its best, so that other work on the machine cancels out.
func BenchmarkDecode(b *testing.B) {
	all := workloads()
	for _, w := range all {
		b.Run(w.name, func(b *testing.B) {
			ours, standard := time.Hour, time.Hour
			var t transaction
			for b.Loop() {
				start := time.Now()
				w.run(b)
				middle := time.Now()
				for _, record := range all[0].records {
					if err := json.Unmarshal(record, &t); err != nil {
						b.Fatal(err)
					}
				}
				ours, standard = min(ours, middle.Sub(start)), min(standard, time.Since(middle))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(ours)/float64(len(w.records)), "ns/event")
			b.ReportMetric(float64(standard)/float64(ours), "x-encoding/json")
		})
	}
}
