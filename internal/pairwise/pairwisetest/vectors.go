package pairwisetest

import (
	"bytes"
	"embed"
	"encoding/csv"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/portent-cep/portent/internal/pairwise"
)

//go:embed vectors
var files embed.FS

// Vector is a folder of reference values.
type Vector struct {
	Name string
	// Parameters are a rule's, in JSON. Ticks is CSV in the order of arrival.
	Parameters, Ticks []byte
	Rows              []Row
}

// Row is a pair's value in the window that ends at a time.
type Row struct {
	End   int64
	A, B  string
	Value float64
}

// Vectors returns all the folders.
func Vectors() (all []Vector) {
	for _, folder := range must(files.ReadDir("vectors")) {
		read := func(name string) []byte { return must(files.ReadFile(path.Join("vectors", folder.Name(), name))) }
		v := Vector{Name: folder.Name(), Parameters: read("params.json"), Ticks: read("ticks.csv")}
		for _, r := range records(read("expected.csv")) {
			v.Rows = append(v.Rows, Row{must(strconv.ParseInt(r["OccurrenceTime"], 10, 64)), r["a"], r["b"], must(strconv.ParseFloat(r["value"], 64))})
		}
		all = append(all, v)
	}
	return all
}

// Markets returns the vector's symbols in order, and its windows with a series for each of them.
func (v Vector) Markets() (symbols []string, markets []Market) {
	var p struct {
		Measure, Returns    string
		Window, Slide, Grid int64
		Bins                int
	}
	must(0, json.Unmarshal(v.Parameters, &p))
	recipe := pairwise.Recipe{
		Measure: pairwise.Measure(slices.Index(pairwise.MeasureNames, p.Measure)), Returns: pairwise.Returns(slices.Index(pairwise.ReturnsNames, p.Returns)),
		Window: p.Window, Grid: p.Grid, Bins: p.Bins,
	}
	prices, times := map[string]map[int64]float64{}, []int64(nil)
	for _, r := range records(v.Ticks) {
		time, price := must(strconv.ParseInt(r["OccurrenceTime"], 10, 64)), must(strconv.ParseFloat(r["price"], 64))
		if prices[r["symbol"]] == nil {
			prices[r["symbol"]] = map[int64]float64{}
		}
		if recipe.Returns.Takes(price) {
			prices[r["symbol"]][time], times = price, append(times, time)
		}
	}
	symbols = slices.Sorted(maps.Keys(prices))
	all := make([][]pairwise.Tick, len(symbols))
	for i, symbol := range symbols {
		for _, time := range slices.Sorted(maps.Keys(prices[symbol])) {
			all[i] = append(all[i], pairwise.Tick{Time: time, Price: prices[symbol][time]})
		}
	}
	for end, last := slices.Min(times)/p.Slide*p.Slide, slices.Max(times); end <= last+p.Window; end += p.Slide {
		m := Market{Recipe: recipe, End: end}
		for _, ticks := range all {
			m.Series = append(m.Series, ticks[search(ticks, end-p.Window):search(ticks, end)])
		}
		markets = append(markets, m)
	}
	return symbols, markets
}

func records(text []byte) (all []map[string]string) {
	lines := must(csv.NewReader(bytes.NewReader(text)).ReadAll())
	for _, line := range lines[1:] {
		record := map[string]string{}
		for i, name := range lines[0] {
			record[name] = line[i]
		}
		all = append(all, record)
	}
	return all
}

// must is for the embedded files, which cannot be at fault in one run and not in another.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
