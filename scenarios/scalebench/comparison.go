//go:build unix

package main

import (
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

// comparison is two workloads that differ in scale.
type comparison struct {
	work, beside string
	large, small workload
	// unequal is set where the large one has more to do for an event, so that no target applies.
	unequal bool
}

// words writes numbers with commas.
var words = message.NewPrinter(language.English)

func manyRules(c config) []comparison {
	const few, cards = 5, 100_000
	compare := func(kind string, r rule, stream string, merchantsOfFew int) comparison {
		return comparison{
			work: words.Sprintf("%d %s rules, one for each merchant", c.rules, kind), beside: "5 such rules, " + stream,
			large: workload{r, c.rules, c.rules, cards}, small: workload{r, few, merchantsOfFew, cards},
		}
	}
	// Five rules among thousands of merchants keep almost no state, and thousands update a window with every payment.
	idle := compare("keyed", merchantMinute, "idle on the same stream", c.rules)
	idle.unequal = true
	return []comparison{
		compare("Basic", merchantFilter, "on the same stream", c.rules),
		compare("keyed", merchantMinute, "on 5 merchants", few),
		idle,
	}
}

func manyKeys(c config) []comparison {
	compare := func(kind string, r rule) comparison {
		return comparison{
			work: words.Sprintf("%d open keys, in a rule with a %s", c.keys, kind), beside: words.Sprintf("%d keys", c.keys/100),
			large: workload{r, 1, 1, c.keys}, small: workload{r, 1, 1, c.keys / 100},
		}
	}
	return []comparison{compare("key", cardDay), compare("context", cardContext)}
}

// measure returns a row for events that come as JSON Lines, and one for the engine alone.
func (c comparison) measure(sizes config, log io.Writer) ([]score.Row, error) {
	defer debug.FreeOSMemory()
	fmt.Fprintf(log, "%s, beside %s\n", c.work, c.beside)
	rows := []score.Row{
		{Work: c.work, Beside: c.beside, Unit: "CPU ns an event"},
		{Work: c.work + ", without decoding", Beside: c.beside, Unit: "CPU ns an event"},
	}
	if !c.unequal {
		rows[0].Target = 0.5
	}
	large, err := start(c.large, log)
	if err != nil {
		return nil, err
	}
	small, err := start(c.small, log)
	if err != nil {
		return nil, err
	}
	for range sizes.rounds {
		for i, feed := range []func(*run, int) (time.Duration, error){(*run).feedLines, (*run).feedEvents} {
			for _, side := range []struct {
				*run
				figures *[]float64
			}{{large, &rows[i].Portent}, {small, &rows[i].Other}} {
				cost, err := feed(side.run, sizes.events)
				if err != nil {
					return nil, err
				}
				*side.figures = append(*side.figures, float64(cost)/float64(sizes.events))
			}
		}
	}
	return rows, nil
}
