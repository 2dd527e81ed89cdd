package source

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
)

func FuzzTopicRecords(f *testing.F) {
	rules, err := os.ReadFile("../../rules/fraud.json")
	loaded, problems := epn.Load(rules, agents.Builtin())
	if loaded == nil {
		f.Fatal(err, problems)
	}
	network := (*model.Sealed)(loaded).Open()
	w := NewRecordWriter([]Topic{{Name: "a", Shared: true}, {Name: "b", Columns: []string{"card_pan", "amount_eur", "acquirer_country"}}})
	w.Add(0, 0, 10, []byte(`{"Name":"Another"}`))
	w.Add(0, 1, 11, []byte("{\n\n,"))
	w.Add(1, 2, 12, []byte("\uFEFFc,1.5,2\r\n"))
	w.Add(1, 2, 13, []byte(`{"Name":"Another"}`))
	// The second reading has the first one's memory.
	for range 2 {
		body, err := Decode(TopicRecords, w.Body, network, Options{})
		if err != nil {
			f.Fatal(err)
		}
		events, refused := body.Records()
		got := []string{fmt.Sprint(body.Skipped, body.Lines, body.Refused[0].Line)}
		for _, r := range slices.Concat(events, refused) {
			got = append(got, body.Origins[r.Index].String())
		}
		want := []string{"1 [3] 2", "topic b, partition 2, offset 12", "topic a, partition 1, offset 11", "topic b, partition 2, offset 13"}
		if body.Release(); !slices.Equal(got, want) {
			f.Fatalf("got %q", got)
		}
	}
	for end := range len(w.Body) {
		f.Add(w.Body[:end])
	}
	f.Fuzz(func(_ *testing.T, text []byte) {
		if body, err := Decode(TopicRecords, text, network, Options{}); err == nil {
			body.Release()
		}
	})
}
