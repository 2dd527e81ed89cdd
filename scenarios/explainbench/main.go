//go:build unix

// Command explainbench fills a server's journal with card transactions, and times the explanations
// of alerts from all over it. It exits 1 if one takes longer than the target.
//
//	go run ./scenarios/explainbench -events 20000000
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/payments"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

const (
	network = "fraud"
	target  = 2 * time.Second
)

type config struct {
	payments.Workload
	batch, samples int
	// Each of these but the clock may be empty.
	clock, portent, parent string
}

func main() {
	var c config
	flag.IntVar(&c.Events, "events", 2_000_000, "transactions in the journal")
	flag.IntVar(&c.Cards, "cards", 100_000, "cards")
	flag.Uint64Var(&c.Seed, "seed", 1, "seed of the generator")
	flag.IntVar(&c.batch, "batch", 5000, "transactions in a request")
	flag.IntVar(&c.samples, "samples", 25, "alerts of each type to explain, evenly spread from the first to the last")
	flag.StringVar(&c.clock, "clock", "event", "the network's clock, event or arrival")
	flag.StringVar(&c.portent, "portent", "", "measure this `binary` (default: build one)")
	flag.StringVar(&c.parent, "dir", "", "work in this `directory` (default: the temporary one)")
	flag.Parse()
	if flag.NArg() > 0 || min(c.Events, c.Cards, c.batch, c.samples-1) < 1 {
		fmt.Fprintln(os.Stderr, "explainbench takes only flags; the counts must be at least 1, and the samples 2")
		os.Exit(2)
	}
	times, err := measure(c, os.Stderr)
	if err == nil && report(os.Stdout, times) > target {
		err = fmt.Errorf("an alert took longer than %v", target)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "explainbench:", err)
		os.Exit(1)
	}
}

// question is a kind of question about a type of alert.
type question struct{ kind, alert string }

const byID = "alert, by id"

func measure(c config, log io.Writer) (map[question][]time.Duration, error) {
	dir, err := os.MkdirTemp(c.parent, "explainbench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	rules, err := process.FraudRules(fmt.Sprintf(`{"clock": %q, "idle": 0}`, c.clock))
	if err == nil && c.portent == "" {
		c.portent, err = process.Build(dir)
	}
	if err != nil {
		return nil, err
	}
	server, err := process.Start(c.portent, filepath.Join(dir, "data"))
	if err != nil {
		return nil, err
	}
	defer server.Kill()
	fmt.Fprintln(log, "sending", c.Events, "events")
	err = server.Save(network, rules)
	var batch []byte
	for stream, sent := c.Stream(), 0; sent < c.Events && err == nil; sent += c.batch {
		batch = stream.Append(batch[:0], min(c.batch, c.Events-sent))
		_, err = server.Post(network, strconv.Itoa(sent), batch)
	}
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(log, "explaining")
	return ask(server.Client, c.samples)
}

type alert struct {
	Name, EventID string
	cursor        int
}

func ask(c process.Client, samples int) (map[question][]time.Duration, error) {
	derived, err := c.Derived(network)
	byType := map[string][]alert{}
	for i := 0; i < len(derived) && err == nil; i++ {
		a := alert{cursor: i + 1}
		err = json.Unmarshal([]byte(derived[i]), &a)
		byType[a.Name] = append(byType[a.Name], a)
	}
	times := map[question][]time.Duration{}
	for name, alerts := range byType {
		for i := 0; i < samples && err == nil; i++ {
			a := alerts[(len(alerts)-1)*i/(samples-1)]
			timed := func(kind, route, body string) error {
				began := time.Now()
				answer, err := c.Call(http.MethodPost, process.Path(network)+"/explain/"+route, []byte(body), "Content-Type", "application/json")
				times[question{kind, name}] = append(times[question{kind, name}], time.Since(began))
				if err != nil {
					return err
				}
				return a.check(answer)
			}
			if err = timed(byID, "alert", fmt.Sprintf(`{"id": %q}`, a.EventID)); err == nil && i%4 == 0 {
				err = timed("its key, the hour before", "key", fmt.Sprintf(`{"cursor": %d}`, a.cursor))
			}
		}
	}
	if err == nil && len(times) == 0 {
		err = errors.New("no alert was derived; send more events")
	}
	return times, err
}

// check wants a tree that is whole, or a story in which the rule fired.
func (a alert) check(answer []byte) error {
	var told struct {
		Cursor, Fired int
		Gaps          []string
		Alert         struct{ Derivation struct{ Behind []any } }
	}
	if err := json.Unmarshal(answer, &told); err != nil {
		return err
	}
	if len(told.Gaps) > 0 || told.Fired == 0 && (told.Cursor != a.cursor || len(told.Alert.Derivation.Behind) == 0) {
		return fmt.Errorf("the alert at cursor %d is not explained: %.2000s", a.cursor, answer)
	}
	return nil
}

// report returns the longest that an alert took.
func report(out io.Writer, times map[question][]time.Duration) (worst time.Duration) {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "Question\tAlert\tAsked\tMedian\tLongest")
	for _, q := range slices.SortedFunc(maps.Keys(times), func(a, b question) int { return strings.Compare(a.kind+a.alert, b.kind+b.alert) }) {
		took := slices.Sorted(slices.Values(times[q]))
		longest := took[len(took)-1]
		fmt.Fprintf(w, "%s\t%s\t%d\t%d ms\t%d ms\n", q.kind, q.alert, len(took), took[len(took)/2].Milliseconds(), longest.Milliseconds())
		if q.kind == byID {
			worst = max(worst, longest)
		}
	}
	return worst
}
