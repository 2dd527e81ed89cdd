//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"
)

// alerts is an output in a form that does not depend on the engine, and sorted:
// only Portent gives one order however many cores it has.
type alerts []string

func readAlerts(path string) (all alerts, err error) {
	err = eachLine(path, func(line []byte) error {
		text, err := canonical(line)
		all = append(all, text)
		return err
	})
	slices.Sort(all)
	return all, err
}

// canonical keeps every attribute but those that Portent adds by itself. Numbers must agree exactly.
func canonical(line []byte) (string, error) {
	alert := map[string]any{"Certainty": 1}
	if err := json.Unmarshal(line, &alert); err != nil {
		return "", fmt.Errorf("%w in the alert %s", err, line)
	}
	delete(alert, "EventId")
	delete(alert, "DetectionTime")
	for name, value := range alert {
		alert[name] = datesAsMillis(value)
	}
	text, err := json.Marshal(alert)
	return string(text), err
}

// datesAsMillis spares the peers the formatting of dates.
func datesAsMillis(value any) any {
	switch v := value.(type) {
	case string:
		if date, err := time.Parse(time.RFC3339, v); err == nil {
			return date.UnixMilli()
		}
	case []any:
		for i := range v {
			v[i] = datesAsMillis(v[i])
		}
	}
	return value
}

func (got alerts) mustEqual(want alerts) error {
	i := 0
	for i < len(got) && i < len(want) && got[i] == want[i] {
		i++
	}
	const counts = "%d alerts where portent run has %d, and "
	switch {
	case i < len(want) && (i == len(got) || want[i] < got[i]):
		return fmt.Errorf(counts+"this one is missing: %s", len(got), len(want), want[i])
	case i < len(got):
		return fmt.Errorf(counts+"this one is extra: %s", len(got), len(want), got[i])
	}
	return nil
}

func countLines(path string) (n int, err error) {
	err = eachLine(path, func([]byte) error { n++; return nil })
	return n, err
}

func eachLine(path string, take func(line []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		if err := take(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}
