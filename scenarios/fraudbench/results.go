//go:build unix

package main

import (
	"fmt"
	"io"
	"runtime"
	"text/tabwriter"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

type results struct {
	config
	inputBytes           int
	summary, wideSummary string
	rounds               []round
	heldBytes, peakRSS   int64
	openCards            int
}

// spread is one figure over all rounds.
type spread score.Spread

func (r *results) each(figure func(round) float64) (values []float64) {
	for _, round := range r.rounds {
		values = append(values, figure(round))
	}
	return values
}

func (r *results) over(figure func(round) float64) spread {
	return spread(score.SpreadOf(r.each(figure)))
}

func (s spread) format(digits int) string {
	return fmt.Sprintf("%.*f (%.*f to %.*f)", digits, s.Median, digits, s.Least, digits, s.Most)
}

// wantedLead is how many times as fast as encoding/json alone the whole run is to be.
const wantedLead = 5

func (r *results) rows() []score.Row {
	row := func(work, beside, unit string, target float64, own, other func(round) time.Duration) score.Row {
		return score.Row{
			Work: work, Beside: beside, Unit: unit, Target: target,
			Portent: r.each(func(round round) float64 { return float64(own(round)) / float64(r.Events) }),
			Other:   r.each(func(round round) float64 { return float64(other(round)) / float64(r.Events) }),
		}
	}
	const decoding, cpu, wall = "encoding/json only decoding", "CPU ns an event", "ns an event"
	standard := func(r round) time.Duration { return r.standard.cpu }
	return []score.Row{
		row("The fraud rules, whole run, CPU time", decoding, cpu, wantedLead, standard, func(r round) time.Duration { return r.decode.cpu }),
		row("The fraud rules, whole run, wall time", decoding, wall, 0,
			func(r round) time.Duration { return r.standard.wall }, func(r round) time.Duration { return r.decode.wall }),
		row("The fraud rules on two cores", "one core", wall, 1.5,
			func(r round) time.Duration { return r.twoCores.wall }, func(r round) time.Duration { return r.oneCore.wall }),
		row("The fraud rules, ten times the cards", fmt.Sprint(r.Cards, " cards"), cpu, 0.5, func(r round) time.Duration { return r.wide.cpu }, standard),
		{
			Work: "The engine's heap for an open card", Beside: "a budget", Unit: "bytes", Target: 1,
			Portent: []float64{float64(r.heldBytes) / float64(r.openCards)}, Other: []float64{1000},
		},
	}
}

type target struct {
	name, measured, wanted string
	met                    bool
}

func (r *results) targets() []target {
	cpu := r.over(func(r round) float64 { return r.standard.cpu.Seconds() / r.decode.cpu.Seconds() })
	speedup := r.over(func(r round) float64 { return r.oneCore.wall.Seconds() / r.twoCores.wall.Seconds() })
	widening := r.over(func(r round) float64 { return r.wide.cpu.Seconds() / r.standard.cpu.Seconds() })
	perCard := float64(r.heldBytes) / float64(r.openCards)
	return []target{
		{"CPU time over that of encoding/json", cpu.format(3), "at most 0.2", cpu.Median <= 1.0/wantedLead},
		{"speed on two cores over one", speedup.format(2), "at least 1.5", speedup.Median >= 1.5},
		{"cost of an event with ten times the cards", widening.format(2), "at most 2", widening.Median <= 2},
		{"bytes held for an open card", fmt.Sprintf("%.0f", perCard), "under 1000", perCard < 1000},
	}
}

func (r *results) print(out io.Writer) {
	const megabyte = 1e6
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer w.Flush()
	fmt.Fprintf(w, "%s, %s/%s, %d cores; %s; seed %d\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), r.network, r.Seed)
	fmt.Fprintf(w, "%d cards, %.0f MB: %s\n", r.Cards, float64(r.inputBytes)/megabyte, r.summary)
	fmt.Fprintf(w, "%d cards: %s\n", 10*r.Cards, r.wideSummary)
	fmt.Fprintf(w, "The output is the same with 1, 2 and 4 shards. Figures are the median (least to most) of %d rounds.\n", len(r.rounds))

	fmt.Fprintln(w, "\nMeasured\tCPU ns an event\tWall seconds")
	r.printRow(w, "encoding/json, decoding only", func(r round) usage { return r.decode })
	r.printRow(w, "portent run", func(r round) usage { return r.standard })
	r.printRow(w, "portent run, one core", func(r round) usage { return r.oneCore })
	r.printRow(w, "portent run, two cores", func(r round) usage { return r.twoCores })
	r.printRow(w, "portent run, ten times the cards", func(r round) usage { return r.wide })

	fmt.Fprintf(w, "\nThe engine holds %.1f MB for %d open cards. The peak RSS of portent run is %.1f MB, %d bytes for each.\n",
		float64(r.heldBytes)/megabyte, r.openCards, float64(r.peakRSS)/megabyte, r.peakRSS/int64(r.openCards))

	fmt.Fprintln(w, "\nTarget\tMeasured\tWanted\tVerdict")
	for _, t := range r.targets() {
		verdict := "MISSED"
		if t.met {
			verdict = "met"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", t.name, t.measured, t.wanted, verdict)
	}
}

func (r *results) printRow(w io.Writer, name string, pick func(round) usage) {
	cpu := r.over(func(round round) float64 { return float64(pick(round).cpu) / float64(r.Events) })
	wall := r.over(func(round round) float64 { return pick(round).wall.Seconds() })
	fmt.Fprintf(w, "%s\t%s\t%s\n", name, cpu.format(0), wall.format(2))
}
