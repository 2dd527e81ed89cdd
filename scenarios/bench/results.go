//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

const (
	pageFile    = "performance.md"
	chartFile   = "performance.svg"
	resultsFile = "performance.json"
)

// results has the latest run of each part, by its name.
type results map[string]*result

type result struct {
	Machine string      `json:"machine"`
	Date    string      `json:"date"`
	Rows    []score.Row `json:"rows"`
}

func readResults(docs string) (results, error) {
	all, path := results{}, filepath.Join(docs, resultsFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &all)
	}
	for _, r := range all {
		if err == nil && r != nil {
			err = checkRows(r.Rows)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return all, nil
}

// group is the rows of one part that share a unit.
type group struct {
	title string
	rows  []score.Row
}

func (all results) groups() (groups []group) {
	for _, p := range parts {
		if all[p.name] == nil {
			continue
		}
		units, inUnit := score.GroupBy(all[p.name].Rows, func(r score.Row) string { return r.Unit })
		for _, unit := range units {
			groups = append(groups, group{p.title + ": " + unit, inUnit[unit]})
		}
	}
	return groups
}

func (all results) table() string {
	var rows []score.Row
	for _, g := range all.groups() {
		rows = append(rows, g.rows...)
	}
	return score.Table(rows)
}

func (all results) details() string {
	var rows []score.Row
	for _, p := range parts {
		if r := all[p.name]; r != nil {
			rows = append(rows, r.Rows...)
		}
	}
	return score.Details(rows)
}

// summary counts the verdicts, and says where and when the figures were taken.
func (all results) summary() string {
	var met, missed, skipped int
	var runs []string
	partsOf := map[string][]string{}
	for _, p := range parts {
		r := all[p.name]
		if r == nil {
			continue
		}
		run := r.Date + ", on " + r.Machine
		if partsOf[run] == nil {
			runs = append(runs, run)
		}
		partsOf[run] = append(partsOf[run], p.name)
		for _, row := range r.Rows {
			switch {
			case row.Skipped != "":
				skipped++
			case row.Target == 0:
			case row.Met():
				met++
			default:
				missed++
			}
		}
	}
	text := fmt.Sprintf("Targets met: %d. Missed: %d. Rows skipped: %d.\n", met, missed, skipped)
	for _, run := range runs {
		text += fmt.Sprintf("Measured %s: %s.\n", run, strings.Join(partsOf[run], ", "))
	}
	return text
}

func (all results) unmeasured() (text string) {
	for _, p := range parts {
		if all[p.name] == nil {
			text += "Not yet measured: " + p.name + ".\n"
		}
	}
	return text
}

// render returns the files by name. Of the page it changes only what is between the markers.
func render(docs string, all results) (map[string][]byte, error) {
	path := filepath.Join(docs, pageFile)
	page, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for name, text := range map[string]string{"targets": all.table() + "\n" + all.summary() + all.unmeasured(), "engines": all.details()} {
		begin, end := "<!-- bench "+name+" -->", "<!-- end -->"
		at := regexp.MustCompile(`(?s)` + begin + `.*?` + end).FindIndex(page)
		if at == nil {
			return nil, fmt.Errorf("%s has no place between %s and %s", path, begin, end)
		}
		page = slices.Concat(page[:at[0]], []byte(begin+"\n"+text+end), page[at[1]:])
	}
	data, err := json.MarshalIndent(all, "", " ")
	// A list of figures goes on one line.
	data = regexp.MustCompile(`\n +([\d\]])`).ReplaceAll(data, []byte("$1"))
	return map[string][]byte{pageFile: page, chartFile: chart(all.groups()), resultsFile: append(data, '\n')}, err
}

func publish(docs string, all results) error {
	files, err := render(docs, all)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(docs, name), text, 0o644))
	}
	return err
}
