//go:build unix

package main

import (
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
	"github.com/portent-cep/portent/scenarios/internal/score"
)

//go:embed baseline.py
var baselineScript string

// repeats is as in the script: each side counts its best of so many runs in a round.
const repeats = 3

type workload struct {
	name, beside           string
	measure                pairwise.Measure
	symbols, seconds, bins int
	target                 float64
}

func (c config) workloads() []workload {
	return []workload{
		{"Hayashi-Yoshida", "SciPy", pairwise.HayashiYoshida, c.symbols / 5, 30, 0, 2.5},
		{"Hayashi-Yoshida", "SciPy", pairwise.HayashiYoshida, c.symbols, 30, 0, 2.5},
		{"Mutual information, 1,000 bins", "numpy", pairwise.MutualInformation, c.binned, 1801, 1000, 10},
		{"Transfer entropy, 100 bins", "numpy", pairwise.TransferEntropy, c.binned, 1801, 100, 10},
	}
}

// oneCore has a row for each workload and instruction set. The target is for the one that `auto` takes.
func (c config) oneCore() (rows []score.Row, err error) {
	if exec.Command(c.python, "-c", "import numpy, scipy").Run() != nil {
		return []score.Row{{Work: "Correlation on one core", Beside: "SciPy and numpy", Skipped: c.python + " lacks numpy or SciPy; give -python"}}, nil
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, work := range c.workloads() {
		found, err := c.compare(work)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", work.name, err)
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

func (c config) compare(work workload) ([]score.Row, error) {
	recipe := pairwise.Recipe{Measure: work.measure, Window: int64(work.seconds) * second, Grid: second, Bins: work.bins}
	w, _ := pairwisetest.Market{Recipe: recipe, End: opening + recipe.Window, Series: walk(work.symbols, work.seconds, 0)}.Build()
	members := pairwise.Locals(1)
	if work.measure.Binned() && len(members) > 1 {
		members = members[:len(members)-1] // Plain Go would take minutes.
	}
	rows := make([]score.Row, len(members))
	for round := range c.rounds {
		var pairs []pairwise.Pair
		for i, member := range members {
			took, result := timeMember(member, w)
			if result.Trouble != nil || i > 0 && !slices.Equal(result.Rows, pairs) {
				return nil, errors.Join(fmt.Errorf("%v gives other pairs", member), result.Trouble)
			}
			pairs, rows[i].Portent = result.Rows, append(rows[i].Portent, took.Seconds()*1000)
		}
		other, err := c.baseline(w, pairs)
		if err != nil {
			return nil, err
		}
		for i := range rows {
			rows[i].Other = append(rows[i].Other, other.SecondsPerPair*float64(w.Pairs())*1000)
		}
		fmt.Fprintf(c.log, "%s, round %d, beside %s\n", work.name, round+1, other.Versions)
	}
	for i, member := range members {
		rows[i].Work = fmt.Sprintf("%s, %s symbols, %v", work.name, humanize.Comma(int64(work.symbols)), member)
		rows[i].Beside, rows[i].Unit = work.beside, "CPU ms a window"
	}
	rows[0].Target = work.target
	return rows, nil
}

// timeMember includes all that a rule does with a window: choosing the top, computing those again in float64, and sorting them.
func timeMember(member pairwise.Member, w *pairwise.Window) (least time.Duration, result pairwise.Result) {
	family := pairwise.Family{Devices: []pairwise.Device{pairwisetest.Only{Member: member}}, Workers: 1}
	least = math.MaxInt64
	for range repeats {
		began := cpuTime()
		result = family.Compute(&pairwise.Job{Implementation: pairwise.Auto, Window: w, Want: pairwise.Want{Top: top}})
		least = min(least, cpuTime()-began)
	}
	return least, result
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a wrong argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

type baselineResult struct {
	SecondsPerPair float64
	// Values has nil for a pair that was not computed.
	Values   []*float64
	Versions string
}

// baseline runs the script on the same window, and holds its values against Portent's.
func (c config) baseline(w *pairwise.Window, pairs []pairwise.Pair) (result baselineResult, err error) {
	var asked [][2]uint32
	for _, p := range pairs {
		asked = append(asked, [2]uint32{p.A, p.B})
	}
	job, err := json.Marshal(map[string]any{"measure": w.Measure.String(), "series": w.Series, "span": w.Span, "bins": w.Bins, "pairs": asked})
	for name, content := range map[string]any{"job.json": job, "times": w.Times, "values": w.Values, "levels": w.Levels} {
		raw, encodingErr := binary.Append(nil, binary.LittleEndian, content)
		err = errors.Join(err, encodingErr, os.WriteFile(filepath.Join(c.dir, name), raw, 0o600))
	}
	if err != nil {
		return result, err
	}
	cmd := exec.Command(c.python, "-c", baselineScript, c.dir)
	cmd.Env, cmd.Stderr = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"), c.log
	printed, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(printed, &result)
	}
	if err != nil {
		return result, fmt.Errorf("the baseline: %w", err)
	}
	if !slices.ContainsFunc(result.Values, func(v *float64) bool { return v != nil }) {
		return result, errors.New("the baseline computed none of the pairs that Portent reports")
	}
	for i, value := range result.Values {
		if value != nil && !(math.Abs(*value-pairs[i].Value) < 1e-4) {
			return result, fmt.Errorf("the baseline has %v for Portent's %v", *value, pairs[i])
		}
	}
	return result, nil
}
