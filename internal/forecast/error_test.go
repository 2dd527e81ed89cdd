package forecast

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// row compares the forecasts of some series, from the period on which an alarm is possible.
func row(name string, all ...[]float64) string {
	var holt, last, total, periods, alarms float64
	for _, series := range all {
		var v Volume
		var before Outlook
		for k, x := range series {
			o := v.Add(x)
			if k >= Memory {
				holt, last, total, periods = holt+math.Abs(x-before.Forecast), last+math.Abs(x-series[k-1]), total+x, periods+1
			}
			if before = o; o.Alarming() {
				alarms++
			}
		}
	}
	return fmt.Sprintf("| %s | %.0f | %.1f%% | %.1f%% | %.1f%% |", name, periods, 100*holt/total, 100*last/total, 100*alarms/periods)
}

func requireInManual(t *testing.T, row string) {
	t.Helper()
	manual, err := os.ReadFile("../../docs/volume.md")
	if t.Log(row); err != nil || !strings.Contains(string(manual), row) {
		t.Errorf("docs/volume.md lacks that row: %v", err)
	}
}

// arrivals counts the events of a Poisson process in one period.
func arrivals(random *rand.Rand, rate float64) (n float64) {
	for at := random.ExpFloat64(); at < rate; at += random.ExpFloat64() {
		n++
	}
	return n
}

func TestTheErrorOnMadeUpSeries(t *testing.T) {
	for _, c := range []struct {
		name          string
		runs, minutes int
		rate          func(k float64) float64
	}{
		{"Steady, 100 a minute", 1, 10_090, func(float64) float64 { return 100 }},
		{"Steady, 2 a minute", 1, 10_090, func(float64) float64 { return 2 }},
		{"A ramp from 100, by 50 a minute", 50, 60, func(k float64) float64 { return 100 + 50*k }},
		{"A daily curve from 20 to 500", 1, 10_090, func(k float64) float64 { return 260 - 240*math.Cos(2*math.Pi*k/1440) }},
		{"100, with a burst of 500 for 3 minutes of each hour", 1, 10_090, func(k float64) float64 {
			if math.Mod(k, 60) >= 57 {
				return 500
			}
			return 100
		}},
	} {
		random, all := rand.New(rand.NewPCG(1, 0)), make([][]float64, c.runs)
		for run := range all {
			for k := range c.minutes {
				all[run] = append(all[run], arrivals(random, c.rate(float64(k))))
			}
		}
		requireInManual(t, row(c.name, all...))
	}
}

func TestTheErrorOnRoadTraffic(t *testing.T) {
	for file, name := range map[string]string{
		"rocade": "Real: vehicles in 15 s at 17 stations of Grenoble's Rocade Sud",
		"aimsun": "Simulated by Aimsun: vehicles a minute at 3 detectors",
	} {
		text, err := os.ReadFile("../../../shared/traffic/" + file + "-occupancy-flow.csv")
		if err != nil {
			t.Skip("no ../shared/traffic beside the repository; other people's data is kept out of it")
		}
		records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		flows := map[string][]float64{}
		for _, r := range records[1:] {
			flow, err := strconv.ParseFloat(r[len(r)-1], 64)
			if err != nil {
				t.Fatal(err)
			}
			place := strings.Join(r[1:len(r)-2], " ")
			flows[place] = append(flows[place], flow)
		}
		requireInManual(t, row(name, slices.Collect(maps.Values(flows))...))
	}
}
